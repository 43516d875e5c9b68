// Package timetable holds only tests. They run generated plans through the engine on a simulated
// clock, to see how long each schedule takes, and measure a pass late in a long run.
package timetable
