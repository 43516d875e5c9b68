package job

import (
	"fmt"
	"os"
	"path/filepath"

	"planlane/engine/ledger"
	"planlane/internal/agent/harness"
)

// checkCredentials stops a job that could not finish, before any model is paid for its part.
func (j *job) checkCredentials() error {
	if j.Local {
		// A person's own logins serve.
		return nil
	}
	for _, key := range j.neededModels() {
		if err := harness.CheckCredential(j.Config.Models[key], j.Getenv); err != nil {
			return err
		}
	}
	if name := fileIn(j.Dir, j.Getenv("GOOGLE_APPLICATION_CREDENTIALS")); name != "" {
		return fmt.Errorf("%s holds Google credentials, and lies in the checkout, which untrusted code reads; "+
			"add `create_credentials_file: false` to the step that uses google-github-actions/auth", name)
	}
	return nil
}

// neededModels returns the models that the job may have to call. A planner is the first and only one of its job.
func (j *job) neededModels() []string {
	switch {
	case j.Kind == Lane && j.Order.Is(ledger.KindWave, ledger.KindFix):
		return j.Config.Classes.Executors
	case j.Kind == Review && !j.Config.Classes.AllReviewers:
		return j.Order.Panel().Reviewers
	}
	return nil
}

// fileIn returns a file's name within a folder, or "" if it is not there.
func fileIn(folder, file string) string {
	name, err := filepath.Rel(folder, file)
	if _, missing := os.Stat(file); err != nil || missing != nil || !filepath.IsLocal(name) {
		return ""
	}
	return name
}
