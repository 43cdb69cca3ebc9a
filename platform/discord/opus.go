package discord

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	opusRate      = 48000 // an Ogg Opus position counts samples at this rate
	oggHeaderSize = 27
	maxWaveform   = 256
)

// measureOpus reads what a voice message needs from an Ogg Opus file, without decoding any audio.
func measureOpus(data []byte) (seconds float64, waveform []byte, ok bool) {
	var (
		head     []byte // the first page's payload
		position int64
		packets  = []int{0} // their sizes; the last is still open
	)
	for len(data) > 0 {
		if len(data) < oggHeaderSize || !bytes.HasPrefix(data, []byte("OggS")) || len(data) < oggHeaderSize+int(data[26]) {
			return 0, nil, false
		}
		position = max(position, int64(binary.LittleEndian.Uint64(data[6:]))) // -1 where no packet ends
		start := oggHeaderSize + int(data[26])
		end := start
		for _, segment := range data[oggHeaderSize:start] {
			end += int(segment)
			packets[len(packets)-1] += int(segment)
			if segment < 255 {
				packets = append(packets, 0)
			}
		}
		if end > len(data) {
			return 0, nil, false
		}
		if head == nil {
			head = data[start:end]
		}
		data = data[end:]
	}
	if len(head) < 19 || !bytes.HasPrefix(head, []byte("OpusHead")) || len(packets) < 4 {
		return 0, nil, false
	}
	samples := position - int64(binary.LittleEndian.Uint16(head[10:])) // less those that a player skips
	if samples <= 0 {
		return 0, nil, false
	}
	points := int(min(samples/(opusRate/10)+1, maxWaveform))
	return float64(samples) / opusRate, sketch(packets[2:len(packets)-1], points), true // after the two headers
}

// sketch draws a waveform from packet sizes: Opus spends more bytes on speech than on pauses.
func sketch(packets []int, points int) []byte {
	means := make([]int, min(points, len(packets)))
	for i := range means {
		stretch := packets[i*len(packets)/len(means) : (i+1)*len(packets)/len(means)]
		for _, size := range stretch {
			means[i] += size
		}
		means[i] /= len(stretch)
	}
	low, high := slices.Min(means), slices.Max(means)
	waveform := bytes.Repeat([]byte{128}, len(means))
	if low < high {
		for i, mean := range means {
			waveform[i] = byte(255 * (mean - low) / (high - low))
		}
	}
	return waveform
}
