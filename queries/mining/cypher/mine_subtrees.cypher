// The subtrees, up to three steps from the peak, that a feature's strong contexts share.
// include mining_peaks
// include mining_tree_step
// include mining_tree_step
// include mining_tree_step
// include mining_atoms
// include mining_first_try
// include mining_tags
// include mining_brackets
WITH feature, least, slots, tried, atoms + tags + brackets AS atoms
// include mining_phrases
// include mining_second_try
// include mining_phrases
WITH feature, least, atoms + found AS atoms
// include mining_groups
