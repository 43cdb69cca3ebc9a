//go:build !linux

package library

// There is no watcher here, so a folder is listed again once its last listing is a second old.
type watcher struct{}

func newWatcher() *watcher       { return nil }
func (*watcher) add(string) bool { return false }
func (*watcher) fired() bool     { return false }
func (*watcher) close()          {}
