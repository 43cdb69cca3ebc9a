// Package launcher is the first thing to run in a sandbox. It is the bot's own binary, mounted at Path.
//
// It opens the proxy's port in the sandbox's empty network and hands that listener to the daemon over a
// unix socket, gives up root, and becomes the job. It works from init, and imports next to nothing,
// so that it runs before the bot's libraries initialise and no main function has to know of it.
package launcher

const (
	// Path is run with the limit on processes, or 0 for a container's own, and then the command.
	Path = "/run/errand/launch"
	// Socket is where the daemon waits for the listener.
	Socket = "/run/errand/proxy.sock"
	// Port is the proxy's, on the sandbox's loopback.
	Port = 41128
	// Nobody is the user and group of a root daemon's jobs in bubblewrap.
	Nobody = 65534
)
