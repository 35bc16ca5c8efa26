// The subtrees, up to three steps from the peak, that a feature's strong contexts share.
// include mining_peaks
// include mining_tree_step
// include mining_tree_step
// include mining_tree_step
// include mining_groups
