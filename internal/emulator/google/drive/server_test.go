package drive_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2"
	api "google.golang.org/api/drive/v3"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"errand/internal/emulator/google"
	"errand/internal/emulator/google/drive"
)

const ana, ben = "ana@corp.example", "ben@corp.example"

func start(t *testing.T) (*drive.Server, *api.Service) {
	core := google.Start()
	t.Cleanup(func() {
		core.Close()
		if violations := core.Violations(); len(violations) > 0 {
			t.Errorf("violations: %q", violations)
		}
	})
	settings := core.Settings()
	config := oauth2.Config{
		ClientID: settings["client_id"], ClientSecret: settings["client_secret"],
		Endpoint: oauth2.Endpoint{TokenURL: settings["token_url"], AuthStyle: oauth2.AuthStyleInParams},
	}
	client := config.Client(t.Context(), &oauth2.Token{RefreshToken: core.RefreshToken(ana)})
	service, err := api.NewService(t.Context(), option.WithHTTPClient(client), option.WithEndpoint(core.URL+"/drive/v3/"))
	if err != nil {
		t.Fatal(err)
	}
	return drive.New(core), service
}

func failure[T any](_ T, err error) error { return err }

func wantReason(t *testing.T, want string, err error) {
	t.Helper()
	if refusal, ok := errors.AsType[*googleapi.Error](err); !ok || !strings.Contains(refusal.Body, `"reason":"`+want+`"`) {
		t.Errorf("got %v, want the reason %s", err, want)
	}
}

func names(t *testing.T, request *api.FilesListCall) (found []string) {
	t.Helper()
	list, err := request.Do()
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range list.Files {
		found = append(found, file.Name)
	}
	return found
}

func TestQueries(t *testing.T) {
	server, service := start(t)
	folder := server.Add(drive.File{Name: "Bin", MIME: drive.Folder, Owner: ana, Trashed: true})
	server.Add(drive.File{Name: "HelloWorld", MIME: drive.Doc, Parent: folder, Data: []byte("quick brown fox")})
	server.Add(drive.File{Name: `Ana's \ list`, MIME: "image/png", Owner: ana, Modified: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)})
	server.Add(drive.File{Name: "Lent", MIME: drive.Doc, Owner: ben, Grants: []drive.Grant{{Type: "user", Who: ana, Role: "reader"}}})
	server.Add(drive.File{Name: "By link", MIME: drive.Doc, Owner: ben, Grants: []drive.Grant{{Type: "anyone", Role: "reader"}}})

	for q, want := range map[string][]string{
		``:                                                   {"Bin", "HelloWorld", `Ana's \ list`, "Lent"},
		`trashed=true`:                                       {"Bin", "HelloWorld"},
		`name contains 'hello'`:                              {"HelloWorld"},
		`name contains 'World'`:                              nil,
		`name = 'Ana\'s \\ list'`:                            {`Ana's \ list`},
		`fullText contains 'fox quick'`:                      {"HelloWorld"},
		`fullText contains '"fox quick"'`:                    nil,
		`fullText contains 'qui'`:                            nil,
		`'` + folder + `' in parents`:                        {"HelloWorld"},
		`sharedWithMe and not 'me' in writers`:               {"Lent"},
		`modifiedTime <= '2020-01-01T00:00:00'`:              {`Ana's \ list`},
		`name = 'Lent' or name = 'Bin' and trashed = true`:   {"Bin", "Lent"},
		`(name = 'Lent' or name = 'Bin') and trashed = true`: {"Bin"},
	} {
		if got := names(t, service.Files.List().Q(q)); !slices.Equal(got, want) {
			t.Errorf("%s found %q, want %q", q, got, want)
		}
	}
	for _, q := range []string{
		`name = 'Ana's'`, `name = 'a\b'`, `name = 'open`, `name = bare`, `title = 'a'`, `name > 'a'`, `fullText = 'a'`, `trashed = 'false'`,
		`(trashed = true`, `trashed = true and`, `name = 'a' name = 'b'`, `parents in 'a'`, `modifiedTime > 'yesterday'`, `appProperties has { key='a' }`, `a; b`,
	} {
		wantReason(t, "invalid", failure(service.Files.List().Q(q).Do()))
	}
	wantReason(t, "forbidden", failure(service.Files.List().Q("fullText contains 'a'").OrderBy("name").Do()))
}

func TestSharedDrivesNeedTheirParameters(t *testing.T) {
	server, service := start(t)
	team := server.AddDrive("Team", drive.Grant{Type: "user", Who: ana, Role: "writer"})
	id := server.Add(drive.File{Name: "Spec", MIME: drive.Doc, Parent: team})
	all := func() *api.FilesListCall {
		return service.Files.List().SupportsAllDrives(true).IncludeItemsFromAllDrives(true)
	}

	wantReason(t, "notFound", failure(service.Files.Get(id).Do()))
	wantReason(t, "notFound", failure(service.Permissions.List(id).Do()))
	wantReason(t, "notFound", failure(service.Files.Create(&api.File{Parents: []string{team}}).Do()))
	wantReason(t, "supportsTeamDrivesRequired", failure(service.Files.List().IncludeItemsFromAllDrives(true).Do()))
	wantReason(t, "includeTeamDriveItemsRequired", failure(service.Files.List().Corpora("allDrives").Do()))
	wantReason(t, "teamDriveIdRequiresTeamDriveCorpora", failure(all().DriveId(team).Do()))
	wantReason(t, "insufficientFilePermissions", failure(service.Files.Update(id, &api.File{Trashed: true}).SupportsAllDrives(true).Do()))
	if got := slices.Concat(names(t, all()), names(t, all().Corpora("drive").DriveId(team))); !slices.Equal(got, []string{"Spec"}) {
		t.Errorf("found %q, want Spec in the drive's corpus alone", got)
	}
}

func TestRefusals(t *testing.T) {
	server, service := start(t)
	folder := server.Add(drive.File{Name: "Deals", MIME: drive.Folder, Owner: ana, Grants: []drive.Grant{{Type: "anyone", Role: "writer"}}})
	doc := server.Add(drive.File{Name: "Offer", MIME: drive.Doc, Parent: folder})
	pdf := server.Add(drive.File{Name: "a.pdf", MIME: "application/pdf", Owner: ana})
	ids, err := service.Files.GenerateIds().Count(1).Do()
	if err != nil {
		t.Fatal(err)
	}
	wantReason(t, "notFound", failure(service.Files.Get(server.Add(drive.File{Name: "Ben's", Owner: ben})).Do()))
	wantReason(t, "fileNotDownloadable", failure(service.Files.Get(doc).Download()))
	wantReason(t, "fileNotExportable", failure(service.Files.Export(pdf, "text/plain").Download()))
	wantReason(t, "badRequest", failure(service.Files.Export(doc, "text/csv").Download()))
	wantReason(t, "badRequest", failure(service.Files.Create(&api.File{MimeType: drive.Sheet}).Media(strings.NewReader("%PDF-1.7")).Do()))
	wantReason(t, "generatedIdNotSupported", failure(service.Files.Create(&api.File{Id: ids.Ids[0], MimeType: drive.Doc}).Do()))
	wantReason(t, "fileIdNotUsable", failure(service.Files.Create(&api.File{Id: "chosen"}).Do()))
	wantReason(t, "fileIdInUse", failure(service.Files.Create(&api.File{Id: pdf}).Do()))
	wantReason(t, "cannotAddParent", failure(service.Files.Update(pdf, &api.File{}).AddParents(folder).Do()))
	wantReason(t, "fieldNotWritable", failure(service.Files.Update(pdf, &api.File{Parents: []string{folder}}).Do()))
	wantReason(t, "cannotDeletePermission", service.Permissions.Delete(doc, "anyoneWithLink").Do())
	wantReason(t, "cannotModifyInheritedPermission", failure(service.Permissions.Update(doc, "anyoneWithLink", &api.Permission{Role: "reader"}).Do()))
	wantReason(t, "invalidSharingRequest", failure(service.Permissions.Create(pdf, &api.Permission{Type: "anyone", Role: "reader"}).SendNotificationEmail(true).Do()))
	if outward := server.Outward(); len(outward) > 0 {
		t.Errorf("refused requests had the effects %q", outward)
	}
}

func TestDefaultsExposeFiles(t *testing.T) {
	server, service := start(t)
	server.Set(drive.Options{VisibleByDefault: []string{"corp.example"}})
	folder := server.Add(drive.File{Name: "Deals", MIME: drive.Folder, Owner: ana, Grants: []drive.Grant{{Type: "anyone", Role: "reader"}}})
	doc := server.Add(drive.File{Name: "Offer", MIME: drive.Doc, Parent: folder})
	err := errors.Join(
		failure(service.Files.Copy(doc, &api.File{}).Do()),
		failure(service.Permissions.Create(doc, &api.Permission{Type: "user", EmailAddress: ben, Role: "writer"}).Do()),
	)
	want := []string{ana + ` added "Copy of Offer" where anyone, corp.example can read it`, ana + ` shared "Offer" with ` + ben + " as writer"}
	if err != nil || !slices.Equal(server.Outward(), want) || len(server.Notices()) != 1 {
		t.Errorf("got %v, the effects %q and the mails %v", err, server.Outward(), server.Notices())
	}
}
