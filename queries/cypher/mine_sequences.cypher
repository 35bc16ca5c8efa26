// The sequences, from four tokens before the peak to three after it, that a feature's strong contexts share.
// include mining_peaks
// include mining_sequence_step
// include mining_sequence_step
// include mining_sequence_step
// include mining_sequence_step
// include mining_groups
