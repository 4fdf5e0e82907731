package classify

// families lists every table of rules. A program belongs to exactly one.
func families() []family {
	return []family{builtinRules(), wrapperRules(), textRules(), serviceRules()}
}
