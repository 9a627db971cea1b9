package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/wake"
)

// A product joins the customers, a model and a text-message service to an engine.
type product struct {
	customers records
	runner    wake.Runner
	send      func(phone, text string) error
	log       *slog.Logger
	engine    *rouse.Engine
}

func (p *product) open(ctx context.Context, database, node string) (err error) {
	p.engine, err = rouse.Open(ctx, rouse.Options{
		Database: database, Node: node, Logger: p.log,
		Channels:  map[string]wake.Channel{"sms": p},
		FindAgent: p.findAgent,
	})
	return err
}

// findAgent returns a customer's agent. Its error matches rouse.ErrNotFound if there is no such customer.
func (p *product) findAgent(_ context.Context, id string) (wake.Agent, error) {
	c, err := p.customers.read(id)
	return wake.Agent{
		ID: c.ID, Runner: p.runner, TimeZone: c.TimeZone, QuietHours: "22:00-07:00",
		Grants: &wake.Grants{Wake: true, Schedule: wake.Durable},
		Limits: wake.Limits{USDPerDay: c.USDPerDay, BindOperator: true},
	}, err
}

// save adds or changes a customer. The record comes first, since the other processes read it as soon as the agent is set.
func (p *product) save(ctx context.Context, c customer) error {
	if err := c.check(); err != nil {
		return err
	}
	if err := p.customers.write(c); err != nil {
		return err
	}
	agent, err := p.findAgent(ctx, c.ID)
	if err != nil {
		return err
	}
	return p.engine.SetAgent(ctx, agent)
}

// erase deletes a customer. The record goes last, so that a call that fails can be made again.
func (p *product) erase(ctx context.Context, c customer) error {
	if err := p.engine.Erase(ctx, c.ID); err != nil && !errors.Is(err, rouse.ErrNotFound) {
		return err
	}
	return os.Remove(p.customers.path(c.ID))
}

// receive takes a customer's text. key is the service's id for it, so that a repeat is harmless.
// The address names the customer and not their phone, so that their reminders follow them to a new number.
func (p *product) receive(ctx context.Context, c customer, text, key string) error {
	_, err := p.engine.Send(ctx, wake.Message{Agent: c.ID, Channel: wake.Address("sms:" + c.ID), Trust: wake.Operator, Body: text, Key: key})
	return err
}

// Resolve makes each address private: its customer is their agent's operator.
func (*product) Resolve(wake.Address) (private bool, err error) { return true, nil }

// Deliver sends a text to the phone that the customer has now. It puts rouse's own lines in the product's words.
func (p *product) Deliver(_ context.Context, d wake.Delivery) error {
	switch d.Code {
	case "nothingToAdd":
		return nil
	case "limit":
		d.Text = "You have used today's allowance. I will get to this after midnight."
	case "failed", "tooLong":
		d.Text = "Sorry, I could not do that."
	}
	c, err := p.customers.read(d.To.Name())
	if err != nil {
		return err
	}
	return p.send(c.Phone, d.Text)
}
