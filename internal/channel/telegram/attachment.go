package telegram

import (
	"cmp"
	"fmt"

	"github.com/rouse/rouse/internal/channel/chat"
)

// attachments are what can come with a message, or be a block of a rich one.
type attachments struct {
	Photo     []attachment `json:"photo"` // the sizes of one photo, the largest last
	Document  *attachment  `json:"document"`
	Animation *attachment  `json:"animation"`
	Audio     *attachment  `json:"audio"`
	Voice     *attachment  `json:"voice"`
	VoiceNote *attachment  `json:"voice_note"`
	Video     *attachment  `json:"video"`
	VideoNote *attachment  `json:"video_note"`

	Sticker   *attachment `json:"sticker"`
	Contact   *attachment `json:"contact"`
	Poll      *attachment `json:"poll"`
	Dice      *attachment `json:"dice"`
	Checklist *attachment `json:"checklist"`
	Story     *attachment `json:"story"`

	Location *location `json:"location"`
	Venue    *struct {
		Title    string   `json:"title"`
		Address  string   `json:"address"`
		Location location `json:"location"`
	} `json:"venue"`
}

// An attachment has at most one of the fields that can name it.
type attachment struct {
	FileID   string `json:"file_id"`
	Size     int64  `json:"file_size"`
	FileName string `json:"file_name"`
	Emoji    string `json:"emoji"`
	Question string `json:"question"`
}

type location struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

func (l location) String() string {
	return fmt.Sprintf("latitude %.6f, longitude %.6f", l.Latitude, l.Longitude)
}

// attach adds a file or a place to c, and names anything else.
func (c *content) attach(all attachments) {
	var photo *attachment
	if n := len(all.Photo); n > 0 {
		photo = &all.Photo[n-1]
	}
	type named struct {
		name string
		*attachment
	}
	for _, a := range []named{
		{"photo.jpg", photo},
		{"file", cmp.Or(all.Document, all.Animation)}, // an animation is sent as both
		{"audio", all.Audio},
		{"voice.ogg", cmp.Or(all.Voice, all.VoiceNote)},
		{"video.mp4", cmp.Or(all.Video, all.VideoNote)},
	} {
		if a.attachment != nil {
			a.FileName = cmp.Or(a.FileName, a.name)
			c.files = append(c.files, *a.attachment)
		}
	}
	for _, a := range []named{
		{"sticker", all.Sticker}, {"contact", all.Contact}, {"poll", all.Poll}, {"dice", all.Dice}, {"checklist", all.Checklist}, {"story", all.Story},
	} {
		if a.attachment != nil {
			c.enclosed.Name(a.name + " " + cmp.Or(a.Emoji, a.Question))
		}
	}
	if v := all.Venue; v != nil { // a venue comes with its location too
		c.enclosed.Add("A shared place", chat.Lines(v.Title, v.Address, v.Location.String()))
	} else if all.Location != nil {
		c.enclosed.Add("A shared location", all.Location.String())
	}
}
