package job

// Plan says which checks a campaign makes. It is resolved once, and nothing further down asks about the mode.
type Plan struct {
	// Builds is false of a screen.
	Builds bool
	// Static says that the build, the installation, the tarball and the archive's binaries are examined, and that what
	// screening finds is a finding. The modes that are for comparison with the paper only note that.
	Static bool
	// Aims says that inputs are made from the change. Steers is true of an audit too, to which all the code is the change.
	Aims, Steers bool
	// Refines says that harmless differences are excused, and that proofs are shrunk.
	Refines bool
	// Prunes says that an inherited input counts as standard only if both versions give it the same profile.
	Prunes bool
	// AsksOld says that OLD's behaviour takes part in the decision.
	AsksOld bool
}

// Plan resolves the job's settings.
func (j Job) Plan() Plan {
	aims := j.Mode == Default && j.Old != nil
	return Plan{
		Builds: !j.Screen, Static: j.Mode == Default || j.Mode == Selective,
		Aims: aims, Steers: aims || j.Audit, Refines: j.Mode == Default,
		Prunes: j.Selective || j.Mode == Selective, AsksOld: j.Mode.AsksOld(),
	}
}
