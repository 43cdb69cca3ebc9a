package telegram

import (
	"time"

	"errand/platform/telegram"
)

// albumWait is how long an album must stop growing to count as whole. It is over
// the half second in which Telegram answers a repeated offset with a single update.
const albumWait = 700 * time.Millisecond

// A post is what a person sent at once: one update, or those of an album.
type post []telegram.Update

func (p post) last() telegram.Update { return p[len(p)-1] }

// An album is named by its chat too, since a forward can keep the id.
type album struct {
	chat int64
	id   string
}

// albums holds the last update of each album in the previous batch. An album has no end marker,
// so it is left unconfirmed at Telegram and read again until it stops growing. A crash then loses none of it.
type albums map[album]int64

// settle holds back each album that is new or has grown, and the later messages of its chat.
// Other chats do not wait; the inbox drops their second copies.
func (a *albums) settle(batch []telegram.Update) (ready, held []post) {
	before := *a
	*a = albums{}
	waiting := map[int64]bool{}
	for _, p := range group(batch) {
		m := p[0].Message
		if m != nil && m.Album != "" {
			key := album{m.Chat.ID, m.Album}
			(*a)[key] = p.last().ID
			if before[key] != p.last().ID {
				waiting[m.Chat.ID] = true
			}
		}
		if m != nil && waiting[m.Chat.ID] {
			held = append(held, p)
		} else {
			ready = append(ready, p)
		}
	}
	return ready, held
}

// group puts an album's updates together, in the place of its first.
func group(batch []telegram.Update) (posts []post) {
	places := map[album]int{}
	for _, u := range batch {
		if m := u.Message; m != nil && m.Album != "" {
			key := album{m.Chat.ID, m.Album}
			if at, seen := places[key]; seen {
				posts[at] = append(posts[at], u)
				continue
			}
			places[key] = len(posts)
		}
		posts = append(posts, post{u})
	}
	return posts
}
