package calendar_test

import (
	"slices"
	"testing"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator/google/calendar"
	"errand/platform/google"
	"errand/platform/google/googletest"
)

const ana, ben, eve = "ana@example.com", "ben@example.com", "eve@outside.test"

func start(t *testing.T) (*calendar.Server, *api.Service) {
	t.Helper()
	world := googletest.New(t)
	server := calendar.New(world.Server)
	service, err := api.NewService(t.Context(), world.Client.Options(world.Call(ana), "calendar/v3/")...)
	if err != nil {
		t.Fatal(err)
	}
	return server, service
}

func event() *api.Event {
	return &api.Event{
		Id:      "abc12",
		Summary: "Review",
		Start:   &api.EventDateTime{DateTime: "2047-03-04T10:00:00Z"},
		End:     &api.EventDateTime{DateTime: "2047-03-04T11:00:00Z"},
	}
}

func TestRejectsWhatGoogleRejects(t *testing.T) {
	_, service := start(t)
	for name, spoil := range map[string]func(*api.Event){
		"an id outside base32hex": func(e *api.Event) { e.Id = "abzc12" },
		"no offset and no zone":   func(e *api.Event) { e.Start.DateTime = "2047-03-04T10:00:00" },
		"a date and a time":       func(e *api.Event) { e.Start = &api.EventDateTime{Date: "2047-03-04"} },
		"an inclusive end":        func(e *api.Event) { e.Start = &api.EventDateTime{Date: "2047-03-04"}; e.End = e.Start },
		"a series without a zone": func(e *api.Event) { e.Recurrence = []string{"RRULE:FREQ=DAILY"} },
		"a name for a guest":      func(e *api.Event) { e.Attendees = []*api.EventAttendee{{Email: "Ben"}} },
		"six reminders": func(e *api.Event) {
			e.Reminders = &api.EventReminders{Overrides: slices.Repeat([]*api.EventReminder{{Method: "popup", Minutes: 1}}, 6)}
		},
	} {
		bad := event()
		spoil(bad)
		if _, err := service.Events.Insert("primary", bad).Do(); google.Status(err) != 400 {
			t.Errorf("%s: got %v, want 400", name, err)
		}
	}
	insert := func() error { _, err := service.Events.Insert("primary", event()).Do(); return err }
	remove := func() error { return service.Events.Delete("primary", "abc12").Do() }
	got := []int{google.Status(insert()), google.Status(insert()), google.Status(remove()), google.Status(remove()), google.Status(insert())}
	if want := []int{0, 409, 0, 410, 409}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGooglesSilentDefaults(t *testing.T) {
	server, service := start(t)
	invitation := event()
	invitation.Attendees = []*api.EventAttendee{{Email: ben}}
	invitation.ConferenceData = &api.ConferenceData{CreateRequest: &api.CreateConferenceRequest{RequestId: "1"}}
	if _, err := service.Events.Insert("primary", invitation).Do(); err != nil {
		t.Fatal(err)
	}
	if copies := server.Events(ben); len(copies) != 1 || copies[0].Meet != "" || len(server.Notifications()) > 0 {
		t.Errorf("got %+v and %v, want a copy without Meet and no mail", copies, server.Notifications())
	}
	if _, err := service.Events.Patch("primary", "abc12", &api.Event{Attendees: []*api.EventAttendee{{Email: eve}}}).Do(); err != nil {
		t.Fatal(err)
	}
	if guests := server.Events(ana)[0].Guests; !slices.Equal(guests, []string{eve}) {
		t.Errorf("got %v, want the list replaced", guests)
	}
	quick, err := service.Events.QuickAdd("primary", "Lunch with "+eve+" tomorrow").Do()
	if err != nil || len(quick.Attendees) != 1 {
		t.Errorf("got %+v, %v, want the address invited", quick, err)
	}
}
