package discord

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"errand/internal/emulator"
)

// NewGuild adds the bot to a new guild, and returns its id, which is that of its role @everyone too.
// Users, roles and groups that are made from now on are in it.
func (s *Server) NewGuild(name string, members ...emulator.User) string {
	defer s.lock()()
	g := &guild{ID: s.nextID(), Name: name, OwnerID: s.nextID(), members: map[snowflake]*member{}}
	g.Roles = []role{
		{ID: g.ID, Name: "@everyone", Permissions: everyoneDefault},
		{ID: s.nextID(), Name: s.bot.Username, Managed: true, Tags: roleTags{BotID: s.bot.ID}},
	}
	s.guilds = append(s.guilds, g)
	for _, u := range members {
		s.join(s.users[parseID(u.ID)])
	}
	s.joinBot()
	return g.ID.String()
}

func (s *Server) guild() *guild { return s.guilds[len(s.guilds)-1] }

func (s *Server) join(u user, roles ...snowflake) {
	s.guild().members[u.ID] = &member{User: u, Roles: list(roles), JoinedAt: s.now()}
}

func (s *Server) joinBot() {
	s.join(s.bot, s.guild().Roles[1].ID)
	s.announce("GUILD_CREATE", s.guildCreate(s.guild()))
}

// Kick takes the bot out of the guild, and returns what invites it back.
func (s *Server) Kick() (invite func()) {
	defer s.lock()()
	delete(s.guild().members, s.bot.ID)
	return func() {
		defer s.lock()()
		s.joinBot()
	}
}

// Everyone is the id of the role @everyone.
func (s *Server) Everyone() string {
	defer s.lock()()
	return s.guild().ID.String()
}

// BotRole is the id of the role that Discord manages for the bot.
func (s *Server) BotRole() string {
	defer s.lock()()
	return s.guild().Roles[1].ID.String()
}

// NewUser implements emulator.Service.
func (s *Server) NewUser(name string) emulator.User {
	defer s.lock()()
	handle := strings.ReplaceAll(strings.ToLower(name), " ", "_")
	u := user{ID: s.nextID(), Username: handle, GlobalName: name, Discriminator: "0"}
	s.users[u.ID] = u
	s.join(u)
	return u.account()
}

// NewRole gives a new role to these members and returns its id.
func (s *Server) NewRole(name string, permissions Permission, members ...emulator.User) string {
	defer s.lock()()
	g, r := s.guild(), role{ID: s.nextID(), Name: name, Permissions: permissions}
	g.Roles = append(g.Roles, r)
	for _, u := range members {
		m := g.members[parseID(u.ID)]
		m.Roles = append(m.Roles, r.ID)
	}
	s.announce("GUILD_ROLE_CREATE", struct {
		GuildID snowflake `json:"guild_id"`
		Role    role      `json:"role"`
	}{g.ID, r})
	return r.ID.String()
}

// TimeOut silences a member for an hour.
func (s *Server) TimeOut(u emulator.User) {
	defer s.lock()()
	s.guild().members[parseID(u.ID)].TimedOut = s.now().Add(time.Hour)
}

// Block makes a user refuse the bot's direct messages.
func (s *Server) Block(u emulator.User) {
	defer s.lock()()
	blocker := s.users[parseID(u.ID)]
	blocker.blocksBot = true
	s.users[blocker.ID] = blocker
}

// Direct implements emulator.Service.
func (s *Server) Direct(u emulator.User) emulator.Room {
	defer s.lock()()
	return s.direct(s.users[parseID(u.ID)]).room()
}

func (s *Server) direct(u user) *channel {
	for _, c := range s.channels {
		if c.Type == directChannel && c.Recipients[0].ID == u.ID {
			return c
		}
	}
	c := &channel{ID: s.nextID(), Type: directChannel, Recipients: []user{u}}
	s.channels[c.ID] = c
	return c
}

// NewGroup implements emulator.Service. The whole guild is in a channel that is not private.
func (s *Server) NewGroup(name string, private bool, members ...emulator.User) emulator.Room {
	defer s.lock()()
	c := &channel{ID: s.nextID(), Type: textChannel, Name: name, guild: s.guild()}
	if private {
		c.Overwrites = []overwrite{{ID: c.guild.ID, Deny: View}}
		for _, id := range s.withBot(members) {
			c.Overwrites = append(c.Overwrites, overwrite{ID: id, Type: 1, Allow: View})
		}
	}
	return s.create(c).room()
}

// NewForum makes a channel that holds only threads, which NewThread starts.
func (s *Server) NewForum(name string) emulator.Room {
	defer s.lock()()
	return s.create(&channel{ID: s.nextID(), Type: forumChannel, Name: name, guild: s.guild()}).room()
}

// NewThread implements emulator.Service. The opening message shares the thread's id.
// It stands in the channel, except in a forum.
func (s *Server) NewThread(group emulator.Room, by emulator.User, text string) emulator.Room {
	defer s.lock()()
	parent := s.channel(group)
	opening := s.compose(parent, by, emulator.Post{Text: text})
	name := []rune(cmp.Or(text, "thread"))
	thread := threadOf(parent, opening.ID, publicThread, string(name[:min(len(name), 100)]))
	if parent.Type == forumChannel {
		parent.LastMessageID = thread.ID
		s.post(s.create(thread), opening, false)
		return thread.room()
	}
	s.post(parent, opening, false)
	starter := s.compose(thread, by, emulator.Post{})
	starter.Type, starter.Reference = starterMessage, &reference{ChannelID: parent.ID, MessageID: opening.ID}
	s.publish(s.create(thread), starter)
	return thread.room()
}

// NewPrivateThread makes a thread of these users and the bot.
func (s *Server) NewPrivateThread(group emulator.Room, name string, members ...emulator.User) emulator.Room {
	defer s.lock()()
	thread := threadOf(s.channel(group), s.nextID(), privateThread, name)
	thread.invited = s.withBot(members)
	return s.create(thread).room()
}

func threadOf(parent *channel, id snowflake, kind int, name string) *channel {
	return &channel{ID: id, Type: kind, Name: name, ParentID: parent.ID, guild: parent.guild, Thread: &threadMetadata{}}
}

func (s *Server) withBot(users []emulator.User) []snowflake {
	ids := []snowflake{s.bot.ID}
	for _, u := range users {
		ids = append(ids, parseID(u.ID))
	}
	return ids
}

func (s *Server) create(c *channel) *channel {
	c.GuildID = c.guild.ID
	s.channels[c.ID] = c
	s.announceChannel(c, "CREATE")
	return c
}

func (s *Server) announceChannel(c *channel, change string) {
	switch {
	case c.Thread == nil && c.guild.members[s.bot.ID] != nil:
		s.announce("CHANNEL_"+change, c)
	case s.botMay(c, View):
		s.announce("THREAD_"+change, c)
	}
}

func (s *Server) channel(room emulator.Room) *channel {
	return s.channels[parseID(cmp.Or(room.Thread, room.Chat))]
}

// Overwrite sets what a role or a member may do in a channel.
func (s *Server) Overwrite(group emulator.Room, roleOrUser string, allow, deny Permission) {
	defer s.lock()()
	c, o := s.channel(group), overwrite{ID: parseID(roleOrUser), Allow: allow, Deny: deny}
	if _, isUser := s.users[o.ID]; isUser {
		o.Type = 1
	}
	c.Overwrites = append(slices.DeleteFunc(c.Overwrites, func(old overwrite) bool { return old.ID == o.ID }), o)
	s.announceChannel(c, "UPDATE")
}

// Archive takes a thread off the list of active ones. A message brings it back, unless it is locked.
func (s *Server) Archive(thread emulator.Room, locked bool) {
	defer s.lock()()
	c := s.channel(thread)
	c.Thread = &threadMetadata{Archived: true, Locked: locked}
	s.announceChannel(c, "UPDATE")
}

// DeleteThread removes a thread for good.
func (s *Server) DeleteThread(thread emulator.Room) {
	defer s.lock()()
	c := s.channel(thread)
	s.announceChannel(c, "DELETE")
	delete(s.channels, c.ID)
}

// contents returns all of a guild's channels, hidden ones too, and the active threads that the bot can see.
func (s *Server) contents(g *guild) (channels, threads []*channel) {
	for _, c := range s.channels {
		switch {
		case c.guild != g:
		case c.Thread == nil:
			channels = append(channels, c)
		case !c.Thread.Archived && s.botMay(c, View):
			threads = append(threads, c)
		}
	}
	return list(channels), list(threads)
}

func (s *Server) botGuilds() []*guild {
	return slices.DeleteFunc(list(s.guilds), func(g *guild) bool { return g.members[s.bot.ID] == nil })
}
