package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"errand/internal/emulator"
	"errand/internal/emulator/model"
)

func TestRememberRestartRecall(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana := w.start().dm(w.ana)
		ana.ask(`call memory_write {"fact":"My dog is called Biscuit"}`, "Saved #1")
		w.stop()
		w.start()
		ana.ask("!new", "Started afresh")
		ana.ask("what is the name of my dog?", "heard: what is the name")
		w.has(w.prompt(), "[Recalled #1 (personal) My dog is called Biscuit]")
		w.lacks(w.prompt(), "memory_write")
	})
}

func TestPeopleCannotSeeEachOthersFacts(t *testing.T) {
	onEachApp(t, func(w *world) {
		group := w.NewGroup("ops", false, w.ana, w.ben)
		ana, ben := w.start().dm(w.ana), w.dm(w.ben)
		ana.ask("!remember my locker code is 4711", "Remembered #1 (personal)")
		ana.ask("!remember team the locker room is upstairs", "Remembered #2 (team)")
		w.in(group, w.ben).ask("!remember the ops locker is green", "Remembered #3 (this room)")
		ben.ask("!remember team Ben is the boss", "Only an owner")

		ben.ask(`call memory_read {"query":"locker code"}`, "upstairs")
		ben.ask(`call memory_forget {"id":1}`, "no fact #1")
		ben.ask(`call sessions_search {"query":"locker 4711"}`, "result:")
		ben.ask("!memory", "upstairs")
		w.lacks(strings.ReplaceAll(w.prompt(), "locker 4711", ""), "4711", "green")

		w.in(group, w.ana).ask(`call memory_read {}`, "green")
		w.lacks(w.prompt(), "4711")
		w.lacks(ana.ask(`call memory_read {}`, "4711"), "green")
	})
}

func TestToolCallsAndSkillLoading(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana := w.start().dm(w.ana)
		ana.ask(`call calc_eval {"expression":"6*7"}`, "42")
		w.lacks(strings.Join(w.model.Requests()[1].Tools, " "), "calc_eval")
		ana.ask(`call get_skill {"skill_id":"calc"}`, "You can now call")
		ana.ask(`call calc_eval {"formula":1}`+"\n"+`call nothing {}`, "Invalid arguments for calc_eval")
		w.has(w.prompt(), `there is no tool "nothing"`)
		w.has(strings.Join(w.model.Requests()[5].Tools, " "), "calc_eval")
	})
}

func TestFilesBothWays(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana := w.start().dm(w.ana)
		ana.say(`call files_create {"name":"../prices.csv","content":"tea,-3\ncake,=1+1\n"}`)
		if file := ana.expectFile(); file.Name != "prices.csv" || string(file.Data) != "tea,-3\ncake,'=1+1\n" {
			w.Fatalf("got %q with %q", file.Name, file.Data)
		}
		ana.expect("Sent prices.csv")

		long := "\ufefffirst line\r\n" + strings.Repeat("filler ", 4000) + "läst words"
		ana.post(emulator.Post{Text: "read this", Files: []emulator.File{{Name: "notes.txt", MIME: "text/plain", Data: []byte(long)}}})
		ana.expect("heard: read this")
		w.has(w.prompt(), "notes.txt", "]\nfirst line")
		w.lacks(w.prompt(), "läst words")
		ana.ask("call files_read "+w.find(w.prompt(), `files_read (\{.*\})`), "läst words")

		var picture bytes.Buffer
		w.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
		ana.post(emulator.Post{Text: "look", Files: []emulator.File{{Name: "dot.png", MIME: "image/png", Data: picture.Bytes()}}})
		ana.expect("heard: look")
		if requests := w.model.Requests(); requests[len(requests)-1].Last().Images != 1 {
			w.Fatal("the model did not get the image")
		}
		w.model.RefuseImages()
		ana.ask("and now?", "heard: and now?")
		ana.expect("llm.model")

		ana.post(emulator.Post{Files: []emulator.File{{Name: "a.bin", MIME: "application/octet-stream", Data: []byte{0, 1, 2, 0xff}}}})
		ana.expect("I cannot read a.bin")
	})
}

func voiceNote(words string) emulator.Post {
	return emulator.Post{Files: []emulator.File{{Name: "voice.ogg", MIME: "audio/ogg", Data: model.Audio(words), Voice: true}}}
}

func TestVoiceInAndOut(t *testing.T) {
	onEachApp(t, func(w *world) {
		w.config["transcription"], w.config["speech"] = block{"model": "whisper-1"}, block{"model": "tts-1"}
		ana := w.start().dm(w.ana)
		ana.post(voiceNote("is it raining"))
		ana.expect("heard: is it raining")

		ana.say(`call speech_say {"text":"It is **dry**."}`)
		// Slack has no voice notes for bots.
		if note := ana.expectFile(); model.Spoken(note.Data) != "It is dry." || note.Voice != (w.app.Name() != "slack") {
			w.Fatalf("got %q, voice %v", model.Spoken(note.Data), note.Voice)
		}
		ana.expect("Sent the voice note")
	})
}

func TestVoiceWithoutAProvider(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana := w.start().dm(w.ana)
		ana.post(voiceNote("hello"))
		ana.expect("transcription.model")
		if calls := len(w.model.Requests()); calls != 0 {
			w.Fatalf("%d model calls for a message that the bot cannot read", calls)
		}
		ana.ask("!voice", "Spoken replies are on")
		ana.say("say Good morning")
		if note := ana.expectFile(); model.Spoken(note.Data) != "Good morning" || !strings.HasSuffix(note.Name, ".mp3") {
			w.Fatalf("got %q in %s", model.Spoken(note.Data), note.Name)
		}
		ana.expect("Good morning")
	})
}

func TestGroupsNeedAMentionOrAReply(t *testing.T) {
	onEachApp(t, func(w *world) {
		group := w.NewGroup("ops", false, w.ana, w.ben)
		ana, ben := w.start().in(group, w.ana), w.in(group, w.ben)
		ben.quiet("just chatting")
		ana.say("first")
		answer := ana.expect("heard: first")
		ben.room = answer.Room
		ben.post(emulator.Post{Text: "second", ReplyTo: answer.ID, Mention: answer.Room.Thread != ""})
		ben.expect("heard: second")
		w.has(w.prompt(), "Ana]", "Ben]")
		w.lacks(w.prompt(), "just chatting")
	})
}

func TestThreadsAreContextAndFollowOnePerson(t *testing.T) {
	onEachApp(t, func(w *world) {
		group := w.NewGroup("ops", false, w.ana, w.ben)
		thread := w.start().NewThread(group, w.ben, "the deploy failed at noon")
		ana, ben := w.in(thread, w.ana), w.in(thread, w.ben)
		ana.ask("why?", "heard: why?")
		w.has(w.prompt(), "Ben: the deploy failed at noon")
		ana.quiet("and then?")
		ana.expect("heard: and then?")

		ben.quiet("it was the disk")
		ana.quiet("thanks Ben")
		ana.ask("sum up", "heard: sum up")
		w.has(w.prompt(), "Ben: it was the disk\nAna: thanks Ben")
		ana.said("heard: ", 3)
		if count := strings.Count(w.prompt(), "the deploy failed"); count != 1 {
			w.Fatalf("the opening message is in the prompt %d times", count)
		}
	})
}

func TestTypingAndStreaming(t *testing.T) {
	onEachApp(t, func(w *world) {
		_, release := w.hold()
		group := w.NewGroup("ops", false, w.ana)
		chats := []*chat{w.start().dm(w.ana), w.in(group, w.ana)}
		for _, c := range chats {
			c.say("slow")
		}
		for _, c := range chats {
			c.glimpse("Beginning")
			c.until("the typing sign", func() bool { return c.Board().Typed(c.room) })
		}
		release()
		for _, c := range chats {
			c.expect("Beginning and end.")
			c.said("Beginning", 1)
		}
	})
}

func TestLongRepliesArriveWholeAndPingNobody(t *testing.T) {
	onEachApp(t, func(w *world) {
		var long strings.Builder
		long.WriteString("<!channel> @everyone @here\n\n```go\n")
		for i := range 900 {
			fmt.Fprintf(&long, "line%03d := a < b\n", i)
		}
		w.model.Respond(func(model.Request) model.Reply { return model.Reply{Text: long.String() + "```\n\n**The end**"} })
		ana := w.start().in(w.NewGroup("ops", false, w.ana), w.ana)
		ana.ask("write", "The end")
		rest := ana.transcript()
		for i := range 900 {
			var found bool
			if _, rest, found = strings.Cut(rest, fmt.Sprintf("line%03d := a < b\n", i)); !found {
				w.Fatalf("line %d is missing or out of order", i)
			}
		}
		for _, m := range ana.replies() {
			if m.Pings || strings.Count(m.Text, "```")%2 != 0 {
				w.Fatalf("a part pings or leaves a block open: %.200q", m.Text)
			}
		}
	})
}

func TestStopEndsTheTurnAtOnce(t *testing.T) {
	onEachApp(t, func(w *world) {
		reached, _ := w.hold()
		ana := w.start().dm(w.ana)
		ana.say("slow")
		w.await("the model", reached)
		ana.glimpse("Beginning")
		ana.ask("!status", "connected")
		ana.say("also this")
		ana.ask("!stop", "Stopped")
		ana.ask("next", "heard: next")
		ana.said("Beginning", 0)
		ana.said("also this", 0)
	})
}

func TestCommands(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana := w.start().dm(w.ana)
		w.has(ana.ask("/help", "Start afresh"), "stop", "status", "remember", "memory", "skills", "voice", "timezone", "link")
		w.has(ana.ask("/skills", "calc"), w.app.Name())
		ana.ask("/timezone Mars/Olympus", "no time zone")
		ana.ask("/TimeZone  new york", "America/New_York")
		ana.ask("/remember *stars* <b> stay `text`", "*stars* <b> stay `text`")
		ana.ask("/memory forget 1", "Forgot #1")
		ana.ask("/memory", "no facts here")
		if calls := len(w.model.Requests()); calls != 0 {
			w.Fatalf("commands made %d model calls", calls)
		}
		ana.ask("/etc/hosts is a path", "heard: /etc/hosts")
		w.has(w.prompt(), "America/New_York, Ana]")
		w.lacks(ana.ask("/status", "Your tokens today"), "today: 0 in")
	})
}

func TestChatSkillsFollowTheRoomsRules(t *testing.T) {
	onEachApp(t, func(w *world) {
		secret, open := w.NewGroup("board", true, w.ana), w.NewGroup("ops", false, w.ana, w.ben)
		w.start().in(secret, w.ana).ask("the merger is on", "heard: the merger")
		read := fmt.Sprintf(`call %s_read {"channel":%q}`, w.app.Name(), secret.Chat)
		if w.app.Name() == "telegram" {
			read = fmt.Sprintf(`call telegram_read_updates {"chat":%q}`, secret.Chat)
		}
		w.dm(w.ana).ask(read, "the merger is on")
		w.lacks(w.dm(w.ben).ask(read, "result: Error"), "merger")
		w.lacks(w.in(open, w.ana).ask(read, "result: Error"), "merger")
	})
}

func TestStopInAChannelReachesTheAskersThread(t *testing.T) {
	w := newWorld(t, "slack")
	reached, _ := w.hold()
	ana := w.start().in(w.NewGroup("ops", false, w.ana), w.ana)
	ana.say("slow")
	w.await("the model", reached)
	ana.quiet("!stop")
	ana.expect("Stopped.")
	w.await("the model call to end", w.model.Requests()[0].Context.Done())
	w.dm(w.ana).ask("!stop", "Nothing is running")
}

func TestAReplyToAForgottenAnswerBringsItBack(t *testing.T) {
	for _, name := range []string{"telegram", "discord"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, name)
			ana := w.start().dm(w.ana)
			ana.say("say The ferry leaves at nine")
			reply := emulator.Post{Text: "translate this", ReplyTo: ana.expect("ferry").ID}
			ana.post(reply)
			ana.expect("heard: translate")
			w.lacks(w.prompt(), "In reply to")
			ana.ask("/new", "Started afresh")
			ana.post(reply)
			ana.expect("heard: translate")
			w.has(w.prompt(), "The ferry leaves at nine")
		})
	}
}

func TestImagesThatDoNotFitAreNamed(t *testing.T) {
	w := newWorld(t, "slack")
	w.section("llm")["context_tokens"] = 8192
	var picture bytes.Buffer
	w.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	ana := w.start().dm(w.ana)
	ana.post(emulator.Post{Text: "look", Files: slices.Repeat([]emulator.File{{Name: "dot.png", MIME: "image/png", Data: picture.Bytes()}}, 5)})
	ana.expect("heard: look")
	ana.expect("llm.context_tokens")
	if shown := w.model.Requests()[0].Last().Images; shown != 1 {
		t.Fatalf("the model saw %d images", shown)
	}
}
