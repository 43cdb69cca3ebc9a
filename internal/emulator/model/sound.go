package model

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"
)

// The words stand in the file's tags, in hex between these two marks. The sound is silence.
const (
	spokenStart = "SPOKEN="
	spokenEnd   = ";"
)

func spokenTag(text string) string { return spokenStart + hex.EncodeToString([]byte(text)) + spokenEnd }

// Spoken returns the words in audio from Audio or MP3. Appended pieces are joined by a space.
func Spoken(audio []byte) string {
	var pieces []string
	for _, rest := range strings.Split(string(withoutOggPages(audio)), spokenStart)[1:] {
		encoded, _, _ := strings.Cut(rest, spokenEnd)
		if text, err := hex.DecodeString(encoded); err == nil {
			pieces = append(pieces, string(text))
		}
	}
	return strings.Join(pieces, " ")
}

// MP3 returns an MP3 file that carries text, and lasts 48 ms for each character.
func MP3(text string) []byte {
	const utf8Encoding = "\x03"
	value := utf8Encoding + "spoken\x00" + spokenTag(text)
	frame := slices.Concat([]byte("TXXX"), id3Size(len(value)), []byte{0, 0}, []byte(value))
	// 24 ms of MPEG-2 layer III: 8 kbit/s, 24 kHz, mono.
	silence := append([]byte{0xFF, 0xF3, 0x14, 0xC0}, make([]byte, 20)...)
	return slices.Concat([]byte("ID3\x04\x00\x00"), id3Size(len(frame)), frame, bytes.Repeat(silence, 2*max(1, utf8.RuneCountInString(text))))
}

func id3Size(n int) []byte {
	return []byte{byte(n >> 21 & 0x7F), byte(n >> 14 & 0x7F), byte(n >> 7 & 0x7F), byte(n & 0x7F)}
}

const (
	oggHeaderSize = 27
	oggContinued  = 1
	oggFirst      = 2
	oggLast       = 4

	opusPreSkip       = 312
	opusPacketSamples = 960 // 20 ms at 48 kHz
)

// Audio returns an Ogg Opus voice note that carries text, and lasts 60 ms for each character.
func Audio(text string) []byte {
	var ogg oggWriter
	le := binary.LittleEndian
	head := le.AppendUint32(le.AppendUint16([]byte("OpusHead\x01\x01"), opusPreSkip), 48000)
	ogg.packet(oggFirst, append(head, 0, 0, 0))

	sized := func(to []byte, s string) []byte { return append(le.AppendUint32(to, uint32(len(s))), s...) }
	ogg.packet(0, sized(le.AppendUint32(sized([]byte("OpusTags"), "emulator"), 1), spokenTag(text)))

	silence := []byte{0xF8, 0xFF, 0xFE}
	total := 3 * max(1, utf8.RuneCountInString(text))
	for sent := 0; sent < total; {
		count, flags := min(50, total-sent), byte(0)
		if sent += count; sent == total {
			flags = oggLast
		}
		ogg.page(flags, int64(sent*opusPacketSamples), bytes.Repeat([]byte{byte(len(silence))}, count), bytes.Repeat(silence, count))
	}
	return ogg.out
}

type oggWriter struct {
	out   []byte
	pages uint32
}

// packet writes a header packet on as many pages as it needs.
func (o *oggWriter) packet(flags byte, data []byte) {
	const fullPage = 255 * 255
	for ; len(data) >= fullPage; data, flags = data[fullPage:], oggContinued {
		o.page(flags, -1, bytes.Repeat([]byte{255}, 255), data[:fullPage])
	}
	o.page(flags, 0, append(bytes.Repeat([]byte{255}, len(data)/255), byte(len(data)%255)), data)
}

func (o *oggWriter) page(flags byte, granule int64, lacing, data []byte) {
	le := binary.LittleEndian
	page := make([]byte, oggHeaderSize)
	copy(page, "OggS")
	page[5], page[26] = flags, byte(len(lacing))
	le.PutUint64(page[6:], uint64(granule))
	le.PutUint32(page[14:], 1) // the stream's serial number
	le.PutUint32(page[18:], o.pages)
	page = slices.Concat(page, lacing, data)
	le.PutUint32(page[22:], oggChecksum(page))
	o.out = append(o.out, page...)
	o.pages++
}

// oggChecksum is CRC-32 without the bit reflection that hash/crc32 applies.
func oggChecksum(page []byte) (sum uint32) {
	for _, b := range page {
		sum ^= uint32(b) << 24
		for range 8 {
			sum = sum<<1 ^ 0x04C11DB7*(sum>>31)
		}
	}
	return sum
}

// withoutOggPages removes the page headers, which may stand in the middle of a long tag.
func withoutOggPages(audio []byte) (data []byte) {
	for len(audio) >= oggHeaderSize && bytes.HasPrefix(audio, []byte("OggS")) {
		start := min(len(audio), oggHeaderSize+int(audio[26]))
		end := start
		for _, size := range audio[oggHeaderSize:start] {
			end = min(len(audio), end+int(size))
		}
		data, audio = append(data, audio[start:end]...), audio[end:]
	}
	return append(data, audio...)
}
