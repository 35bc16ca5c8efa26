"""What every layer needs: errors, folders, verified downloads and notices."""
