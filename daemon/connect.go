package daemon

import (
	"context"
	"fmt"
	"io"

	"errand/gateways/terminal"
)

// Connect signs the first owner in to a service. It writes the link to out, and paste returns the final address.
func (b *Bot) Connect(ctx context.Context, service string, out io.Writer, paste func() (string, error)) error {
	connector, err := b.commands.Connector(service)
	if err != nil {
		return err
	}
	owner, _, err := b.operator("")
	if err != nil {
		return err
	}
	instructions, err := connector.Begin(owner)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, terminal.Plain(instructions))
	address, err := paste()
	if err != nil || address == "" && b.config.PublicURL != "" {
		return err // the daemon takes the redirect
	}
	outcome, err := connector.Finish(ctx, owner, address)
	if err == nil {
		fmt.Fprintln(out, terminal.Plain(outcome))
	}
	return err
}
