package discord

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
)

// toneThenSilence is a second of each, encoded by opusenc at 16 kbit/s.
func toneThenSilence(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/tone.ogg")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestMeasureOpus(t *testing.T) {
	data := toneThenSilence(t)
	seconds, waveform, ok := measureOpus(data)
	if !ok || seconds != 2 || len(waveform) != 21 || slices.Min(waveform[:9]) < 100 || slices.Max(waveform[14:]) > 20 {
		t.Errorf("%v seconds, waveform %v", seconds, waveform)
	}
	binary.LittleEndian.PutUint64(data[bytes.LastIndex(data, []byte("OggS"))+6:], 1<<63-1)
	if _, waveform, _ := measureOpus(data); len(waveform) > maxWaveform {
		t.Errorf("%d points", len(waveform))
	}
	for name, other := range map[string][]byte{
		"empty": nil, "MP3": []byte("ID3\x04 and so on, for more than a page header"), "cut short": data[:len(data)-1],
		"Vorbis": bytes.Replace(data, []byte("OpusHead"), []byte("\x01vorbis\x00"), 1),
	} {
		if _, _, ok := measureOpus(other); ok {
			t.Errorf("%s passed as Opus", name)
		}
	}
}

func FuzzMeasureOpus(f *testing.F) {
	f.Add(toneThenSilence(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if seconds, waveform, ok := measureOpus(data); ok && (seconds <= 0 || len(waveform) == 0 || len(waveform) > maxWaveform) {
			t.Errorf("%v seconds, %d points", seconds, len(waveform))
		}
	})
}

func TestVoiceFallsBackToAFile(t *testing.T) {
	w := newWorld(t)
	opus := toneThenSilence(t)
	w.Overwrite(w.secret, w.Everyone(), 0, fake.SendVoice)
	for _, c := range []struct {
		room  emulator.Room
		data  []byte
		voice bool
	}{{w.general, opus, true}, {w.general, []byte("ID3"), false}, {w.secret, opus, false}} {
		file := &gateways.File{Name: "say\r\n\"hi\".ogg", MIME: "application/ogg", Voice: true, Content: bytes.NewReader(c.data)}
		id, err := w.client.Send(t.Context(), gateways.Outgoing{Place: gateways.Place{Chat: c.room.Chat}, File: file})
		sent, _ := w.Board().Find(c.room.Chat, id)
		if err != nil || sent.Files[0].Voice != c.voice || !bytes.Equal(sent.Files[0].Data, c.data) || sent.Files[0].Name != `say_"hi".ogg` {
			t.Errorf("want voice %v: got %.200v, %v", c.voice, sent, err)
		}
	}
}
