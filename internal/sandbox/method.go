package sandbox

// Method is a way to enforce a policy.
type Method string

const (
	// None leaves a program its user's rights.
	None Method = ""
	// Namespaces gives a program its own view of the files, in a user namespace.
	Namespaces Method = "user namespaces"
	// Landlock has the kernel refuse what a policy forbids. It can only open a
	// folder with all that is in it. So a folder on the way to a hidden path
	// cannot be listed, and one on the way to a protected path takes no new files.
	Landlock Method = "Landlock"
)
