package config

import (
	"fmt"
	"slices"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// channelsSection has one key for each kind of channel, which that kind's descriptor declares and reads.
func channelsSection(catalog Catalog) file.Section[*topReader] {
	keys := []file.Key[*topReader]{{
		Name: "listen", Shape: file.Text("127.0.0.1:7686"),
		About: "HOST:PORT for inbound webhooks.",
		Read: func(r *topReader, v file.Value) {
			r.channelsListen, r.ChannelsListen = v, file.Parse(v, "", parseListen)
			if sharePort(r.ChannelsListen, r.Listen) {
				v.Fault("the top-level listen has this port; give webhooks their own, so that exposing it exposes nothing else")
			}
		},
	}}
	for _, d := range catalog.Channels {
		keys = append(keys, file.Key[*topReader]{
			Name: d.Key, Synonyms: d.Synonyms, Shape: d.Shape, About: d.About,
			Read: func(r *topReader, v file.Value) { r.readChannel(d, v) },
		})
	}
	return file.Section[*topReader]{Keys: keys}
}

func (r *topReader) readChannel(d channel.Descriptor, v file.Value) {
	noteJob := func(agent string, at wake.Address, o channel.Overrides) { r.noteJob(agent, string(at), o) }
	c := d.Read(v, channel.Env{Listen: r.ChannelsListen, Agent: r.channelAgent, Override: noteJob})
	r.addChannel(d.Kind, c, d, v)
	for _, account := range c.Accounts {
		r.addChannel(account.Kind, account.Configured, d, v)
	}
}

// addChannel keeps what d has read of v for one kind of address.
func (r *topReader) addChannel(kind string, c channel.Configured, d channel.Descriptor, v file.Value) {
	kept := Channel{kind, c}
	kept.CheckAddress, kept.Accounts = nil, nil // they may refer to the whole parsed file, which must not stay in memory
	r.Channels = append(r.Channels, kept)
	if c.NeedsListen && r.channelsListen.Blank() {
		r.channelsListen.Missing("a " + d.Title + " that receives needs an address under channels, as in `listen: 127.0.0.1:7686`")
	}
	r.addressChecks[kind] = func(to wake.Address) (err error) {
		switch {
		case c.CheckAddress != nil:
			err = c.CheckAddress(to)
		case c.Channel != nil:
			_, err = c.Channel.Resolve(to)
		case !v.Given():
			err = fmt.Errorf("the channel %.60q is not configured; add %s under channels", to, d.Key)
		default: // the channel has a fault, which is not repeated wherever it is named
		}
		return err
	}
}

// addressShape is that of a key that parseAddress reads.
func addressShape(catalog Catalog) *file.Shape {
	var examples []string
	for _, d := range catalog.Channels {
		examples = append(examples, d.Example)
	}
	slices.Sort(examples)
	return file.Text(append([]string{"cli", "cron:NAME", "chat:NAME"}, examples...)...)
}

// parseAddress reads a channel that answers are sent to. It is the one place that
// decides whether the config serves an address.
func (r *topReader) parseAddress(text string) (wake.Address, error) {
	to, err := inbox.ParseAddress(text)
	if err != nil || to.Local() {
		return to, err
	}
	if check, ok := r.addressChecks[to.Kind()]; ok {
		return to, check(to)
	}
	kinds := append([]string{"cli", "cron", "chat"}, r.catalog.ChannelKinds()...)
	for _, c := range r.Channels {
		if !slices.Contains(kinds, c.Kind) {
			kinds = append(kinds, c.Kind)
		}
	}
	return "", fmt.Errorf("there is no channel of the kind %.40q; %s", to.Kind(), words.Hint(to.Kind(), kinds))
}

// OperatorAddress returns where the operator alone is reached, or else cli. The catalog's last kind of channel comes first.
func (c *Config) OperatorAddress() wake.Address {
	for _, ch := range slices.Backward(c.Channels) {
		if to, err := inbox.ParseAddress(string(ch.Operator)); err == nil && ch.Channel != nil {
			if private, _ := ch.Channel.Resolve(to); private {
				return to
			}
		}
	}
	return wake.CLI
}

// channelAgent reads the agent of a channel, for checkChannelAgents to look up.
func (r *topReader) channelAgent(v file.Value) string {
	r.channelAgents = append(r.channelAgents, v)
	if id, err := schedule.ParseName(v.Word()); err == nil {
		return id
	}
	return v.Word()
}

func (r *topReader) checkChannelAgents() {
	if len(r.channelAgents) == 0 {
		return
	}
	var ids []string
	known := make(map[string]bool)
	for _, a := range r.Agents {
		ids, known[a.ID] = append(ids, a.ID), true
	}
	if known[""] { // the agent whose id is wrong may be the one that is meant
		return
	}
	for _, v := range r.channelAgents {
		if id, _ := schedule.ParseName(v.Word()); !v.Blank() && !known[id] && !v.TooManyFaults() {
			v.Fault("there is no agent %.70q; %s", v.Word(), words.Hint(v.Word(), ids))
		}
	}
}
