package classify

// families lists every table of rules. A program belongs to exactly one.
func families() []family {
	return []family{
		builtinRules(), wrapperRules(), textRules(), editorRules(), fileRules(), systemRules(), diskRules(), hardwareRules(), userRules(),
		serviceRules(), networkRules(), fetchRules(), firewallRules(), packageRules(), webRules(), certificateRules(),
		containerRules(), gitRules(), kubernetesRules(), databaseRules(), cloudRules(),
	}
}
