package e2e

import (
	"testing"

	"errand/internal/emulator/slack"
	"errand/internal/emulator/telegram"
)

func TestASlackWorkspaceAdmitsMembersButNoGuests(t *testing.T) {
	w := newWorld(t, "slack")
	w.settings["allow"] = "workspace"
	w.start().dm(w.NewUser("Kim")).ask("hi", "heard: hi")
	w.dm(w.Service.(*slack.Server).NewGuest("Gus")).ask("hi", "only talk to people")
}

func TestATelegramGroupKeepsItsFactsWhenItIsUpgraded(t *testing.T) {
	w := newWorld(t, "telegram").start()
	server := w.Service.(*telegram.Server)
	group := server.NewBasicGroup("ops", w.ana)
	w.in(group, w.ana).ask("/remember the door is blue", "Remembered")
	w.in(server.Upgrade(group, w.ana), w.ana).ask("/memory", "the door is blue")
}
