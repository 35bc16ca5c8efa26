"""The second stage of a load: from records to parsed windows and ranked contexts."""
