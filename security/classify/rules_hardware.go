package classify

func hardwareRules() family {
	return family{
		"lspci":       query(ProfileTrusted, "-v -k -n -m -t -x -D -s= -d="),
		"lshw":        query(ProfileTrusted, "-short -json -businfo -sanitize -quiet -class|-C|-c="+oneDash),
		"dmidecode":   query(ProfileTrusted, "-t|--type= -s|--string= -q"),
		"sensors":     query(ProfileQuery, "-A -f -j -u"),
		"nvidia-smi":  getter(ProfileTrusted, "-L -q -i= -d= --query-gpu= --query-compute-apps= --format=", 0, ReasonSystem),
		"hwclock":     query(ProfileTrusted, "-r|--show --get -u|--utc -v|--verbose"),
		"efibootmgr":  getter(ProfileTrusted, "-v|--verbose", 0, ReasonSystem),
		"mokutil":     lister(ProfileTrusted, "--sb-state -l|--list-enrolled", "--sb-state -l", ReasonSystem),
		"lsinitramfs": query(ProfileTrusted, "-l"),
		"dkms":        verbs{reads: "status", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"cpupower":    verbs{reads: "frequency-info idle-info info", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"tuned-adm":   verbs{reads: "active list recommend", otherwise: ReasonSystem}.rule(ProfileTrusted),
		"udevadm":     verbs{options: "-q|--query= -n|--name= -p|--path= -a|--attribute-walk -e|--export-db", reads: "info", otherwise: ReasonSystem}.rule(ProfileQuery),
		"ipmitool": verbs{
			reads: "sel:$ sel:list sel:elist sel:info sdr:$ sdr:list sdr:elist sdr:type sensor:$ sensor:list chassis:status mc:info fru:$ fru:print", otherwise: ReasonSystem,
		}.rule(ProfileTrusted),
	}
}
