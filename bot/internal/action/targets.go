package action

// AllTargets stands for every target, where a person or a model names one for a read.
// No action has it as its target.
const AllTargets = "all"
