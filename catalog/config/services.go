package config

import (
	"fmt"
	"slices"
	"strings"
)

// Service is a server that jailed code may reach on loopback.
type Service struct {
	Name  string
	Ports []int
	// Run is a command that stays up. Without one, the workflow has started the service.
	Run string
	// Ready is a command that passes once the service can be used.
	Ready string
}

// ProxyPort is where jailed code finds the proxy. It is below the range from which the gateway gets its own.
const ProxyPort = 13128

// The jail has no right to listen below minPort.
const (
	minPort = 1024
	maxPort = 65535
)

// DescribeServices lists the services for a model, as in "postgres (port 5432), worker".
func (c *Config) DescribeServices() string {
	var names []string
	for _, s := range c.Services {
		name := s.Name
		for _, port := range s.Ports {
			name += fmt.Sprintf(" (port %d)", port)
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

func services(into *[]Service) reader {
	return func(v value) *Error {
		entries, err := v.entries()
		if err != nil {
			return err
		}
		taken := []int{ProxyPort}
		for _, e := range entries {
			s := Service{Name: e.name.node.Value}
			known := fields{"ports": ports(&s.Ports, &taken), "run": text(&s.Run, straightQuotes), "ready": text(&s.Ready, straightQuotes)}
			if err := known.read(e.value); err != nil {
				return err
			}
			if next := modelKey(s.Name); next != "" {
				return e.name.fail(next, "%.80q cannot be a service's name", s.Name)
			}
			if s.Ports == nil && s.Run == "" {
				return e.name.fail("give the ports that it listens on, such as `ports: [5432]`", "%s has neither ports nor run", e.name.key)
			}
			*into = append(*into, s)
		}
		return nil
	}
}

func ports(into, taken *[]int) reader {
	return func(v value) *Error {
		for _, item := range v.items() {
			var port int
			if whole(&port, minPort)(item) != nil || port > maxPort {
				return item.wrong("write the port that the service has on the runner: one number from 1024 to 65535, without quotes")
			}
			if slices.Contains(*taken, port) {
				return item.fail("give the service another port", "%s names %d, which another service or the jail's proxy has", v.key, port)
			}
			*taken = append(*taken, port)
			*into = append(*into, port)
		}
		return nil
	}
}
