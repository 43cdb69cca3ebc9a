package discord

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
	"errand/skills"
)

func TestReadShowsMessagesAndPagesBack(t *testing.T) {
	w := newWorld(t)
	w.Say(w.general, w.ana, emulator.Post{Text: "oldest"})
	ids := []string{
		w.Say(w.general, w.ben, emulator.Post{Text: "hi <@" + w.ana.ID + ">\nsecond line", Files: []emulator.File{{Name: "a.txt"}}}),
		w.SayWith(w.general, w.ben, emulator.Post{}, fake.Extras{FromBot: true, Container: "Disk full"}),
		w.Say(w.general, w.ana, emulator.Post{Forwarded: "passed on"}),
	}
	var times []any
	for _, id := range ids {
		at, _ := discordgo.SnowflakeTimestamp(id)
		times = append(times, at.UTC().Add(5*time.Hour).Format("2006-01-02 15:04"))
	}
	want := fmt.Sprintf("Messages in #general, oldest first:\n%s Ben: hi @Ana\n  second line\n  [file: a.txt]\n%s Ben: Disk full\n%s Ana: [forwarded] passed on\n", times...) +
		"There may be older messages: before=" + ids[0]
	for _, ref := range []string{"", "#General", w.general.Chat, "<#" + w.general.Chat + ">", "https://discord.com/channels/" + w.Everyone() + "/" + w.general.Chat + "/" + ids[0]} {
		if got := w.answer(w.in(w.general, w.ana), "discord_read", readArgs{Channel: ref, Limit: 3}); got != want {
			t.Errorf("%q: got\n%s\nwant\n%s", ref, got, want)
		}
	}
	if got := w.answer(w.in(w.general, w.ana), "discord_read", readArgs{Before: ids[0]}); !strings.HasSuffix(got, " Ana: oldest") {
		t.Errorf("further back: %q", got)
	}
}

func TestWhoMayReadWhat(t *testing.T) {
	w := newWorld(t)
	root, mod := w.NewUser("Root"), w.NewUser("Mod")
	w.NewRole("admins", fake.Administrator, root)
	mods, muted := w.NewRole("mods", 0, mod, w.ben), w.NewRole("muted", 0, w.ana, mod)

	staff := w.NewGroup("staff", true)
	w.Overwrite(staff, mods, fake.View, 0)
	w.Overwrite(staff, muted, 0, fake.View)
	w.Overwrite(staff, w.ben.ID, 0, fake.View)
	almost, noPast := w.NewGroup("almost", false), w.NewGroup("no-past", false)
	w.Overwrite(almost, muted, 0, fake.View)
	w.Overwrite(noPast, w.ana.ID, 0, fake.History)
	open, inSecret := w.NewThread(w.general, w.ana, "open"), w.NewThread(w.secret, w.ana, "inside")
	hush := w.NewPrivateThread(w.general, "hush", w.ana)
	w.NewGuild("Other", w.ana)
	elsewhere := w.NewGroup("elsewhere", false)

	slack := w.in(w.general, w.ana)
	slack.Room = skills.Room{Gateway: "slack", Chat: "C1"}
	unlinked := &skills.Call{Room: skills.Room{Gateway: "slack", Chat: "D1", Direct: true}}
	const yes, notIn, notHere = "the words", "is not in", "Not everyone here"
	for name, c := range map[string]struct {
		call *skills.Call
		room emulator.Room
		want string
	}{
		"an open channel, from another":       {w.in(w.secret, w.ana), w.general, yes},
		"a public thread":                     {w.in(w.secret, w.ana), open, yes},
		"one's private channel, alone":        {w.alone(w.ana), w.secret, yes},
		"one's private channel, in public":    {w.in(w.general, w.ana), w.secret, notHere},
		"another's private channel":           {w.alone(w.ben), w.secret, notIn},
		"a thread in it":                      {w.alone(w.ben), inSecret, notIn},
		"an administrator":                    {w.alone(root), w.secret, yes},
		"a role's allow beats a role's deny":  {w.alone(mod), staff, yes},
		"a member's deny beats a role":        {w.alone(w.ben), staff, notIn},
		"open to all but one role":            {w.in(w.general, w.ben), almost, notHere},
		"without the history permission":      {w.alone(w.ana), noPast, notIn},
		"one's private thread, alone":         {w.alone(w.ana), hush, yes},
		"a private thread, from itself":       {w.in(hush, w.ana), hush, yes},
		"a private thread, from its channel":  {w.in(w.general, w.ana), hush, notHere},
		"another's private thread":            {w.alone(w.ben), hush, notIn},
		"another guild, alone":                {w.alone(w.ana), elsewhere, yes},
		"another guild, in public":            {w.in(w.general, w.ana), elsewhere, notHere},
		"a guild that one is not in":          {w.alone(w.ben), elsewhere, notIn},
		"one's direct chat, in public":        {w.in(w.general, w.ana), w.Direct(w.ana), notHere},
		"another's direct chat":               {w.alone(root), w.Direct(w.ana), notIn},
		"an open channel, from another app":   {slack, w.general, notHere},
		"an asker without a Discord identity": {unlinked, w.general, "/link"},
	} {
		w.Say(c.room, w.ana, emulator.Post{Text: yes})
		id := c.room.Chat
		if c.room.Thread != "" {
			id = c.room.Thread
		}
		if got := w.answer(c.call, "discord_read", readArgs{Channel: id}); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestReadExplainsWhatItCannotDo(t *testing.T) {
	w := newWorld(t)
	w.NewForum("help")
	w.NewGroup("twin", false)
	w.NewGroup("twin", false)
	w.Overwrite(w.general, w.Bot().ID, 0, fake.History)
	for args, want := range map[readArgs]string{
		{Channel: "secret"}:              `no Discord channel "secret"`,
		{Channel: "1111111111111111111"}: "no Discord channel",
		{Channel: "../users/@me"}:        "no Discord channel",
		{Channel: "help"}:                "only threads",
		{Channel: "twin"}:                "2 Discord channels",
		{Channel: "general"}:             "Read Message History",
		{Limit: 101}:                     "from 1 to 100",
		{Before: "yesterday"}:            "not a message id",
	} {
		w.wantIn(w.answer(w.alone(w.ben), "discord_read", args), want)
	}
}

func TestListShowsOnlyWhatMayBeRead(t *testing.T) {
	w := newWorld(t)
	hush := w.NewPrivateThread(w.general, "hush", w.ana)
	w.Overwrite(w.NewGroup("no-bots", false), w.Bot().ID, 0, fake.View)
	general := "Server \"Team\":\n- #general (" + w.general.Chat + ")"
	for call, want := range map[*skills.Call]string{
		w.alone(w.ana):         general + "\n- the thread \"hush\" in #general (" + hush.Thread + ")\n- #secret (" + w.secret.Chat + ")",
		w.alone(w.ben):         general,
		w.in(w.general, w.ana): general + "\nAny that not everyone here can read are left out.",
	} {
		if got := w.answer(call, "discord_list_channels", listArgs{}); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	for i := range 103 {
		w.NewGroup(fmt.Sprint("ticket-", i), false)
	}
	w.wantIn(w.answer(w.alone(w.ben), "discord_list_channels", listArgs{Query: "#Ticket"}), "\n3 more")
}
