package setup

import (
	"maps"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/text/words"
)

const noChannel = "none"

// channelMenu lists what the channels offer, the most personal first.
func channelMenu(channels []channel.Descriptor) []choice {
	menu := []choice{{noChannel, "read them in rouse's history, console or web page"}}
	for _, c := range slices.Backward(channels) {
		for _, offer := range c.Setup.Offers {
			menu = append(menu, choice{offer.Name, offer.About})
		}
	}
	return menu
}

// ChannelUsage returns the help of the flag that sets [Answers.Channel].
func ChannelUsage(channels []channel.Descriptor) string {
	names := []string{noChannel + " (the default)"}
	for _, c := range channelMenu(channels)[1:] {
		names = append(names, c.name)
	}
	return "the `KIND` of channel for answers: " + words.Or(names)
}

// ChannelFlags returns the flags that answer the channels' questions.
func ChannelFlags(channels []channel.Descriptor) []channel.Flag {
	var flags []channel.Flag
	var operators []string
	for _, c := range channels {
		if flags = append(flags, c.Setup.Flags...); c.Setup.Operator != "" {
			operators = append(operators, c.Setup.Operator)
		}
	}
	return slices.Insert(flags, 0, channel.Flag{Name: channel.OperatorFlag, Usage: "`WHO` you are there: " + strings.Join(operators, ", or ")})
}

func (d *draft) askChannel() error {
	channels := d.options.Catalog.Channels
	q := question{flag: "--channel", text: "Where should its answers go?", fallback: noChannel}
	if err := d.choose(&d.Channel, q, channelMenu(channels)); err != nil {
		return err
	}
	if err := d.refuseOtherChannelsFlags(channels); err != nil {
		return err
	}
	for _, c := range channels {
		for _, offer := range c.Setup.Offers {
			if offer.Name == d.Channel {
				return d.askChannelQuestions(c.Key, offer)
			}
		}
	}
	return nil
}

func (d *draft) askChannelQuestions(key string, offer channel.Offer) (err error) {
	d.ChannelKey = key
	d.ChannelDraft, err = offer.Draft(d.Name, func(q channel.Question) (string, error) {
		answer := d.ChannelAnswers[q.Flag]
		err := d.ask(&answer, question{flag: "--" + q.Flag, text: q.Text, fallback: q.Fallback, optional: q.Optional, parse: q.Parse})
		return answer, err
	})
	if note := d.ChannelDraft.Note; note != "" {
		d.note("%s", note)
	}
	return err
}

// refuseOtherChannelsFlags refuses the flags of the channels that were not chosen.
func (d *draft) refuseOtherChannelsFlags(channels []channel.Descriptor) error {
	usedBy := map[string][]string{} // by flag, the values of --channel that ask for it
	for _, c := range channels {
		for _, offer := range c.Setup.Offers {
			for _, flag := range c.Setup.Flags {
				usedBy[flag.Name] = append(usedBy[flag.Name], offer.Name)
			}
			if c.Setup.Operator != "" {
				usedBy[channel.OperatorFlag] = append(usedBy[channel.OperatorFlag], offer.Name)
			}
		}
	}
	for _, flag := range slices.Sorted(maps.Keys(usedBy)) {
		if d.ChannelAnswers[flag] != "" && !slices.Contains(usedBy[flag], d.Channel) {
			return errUnusedFlag("--"+flag, "--channel "+words.Or(usedBy[flag]))
		}
	}
	return nil
}
