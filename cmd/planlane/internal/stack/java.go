package stack

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	javaVersion = regexp.MustCompile(`(?m)^(?:java\s+)?(?:[a-z]+\d*-)?(?:1\.)?(\d+)`)
	// javaInBuild matches a release from 17 on. The current one still builds for those before it, and Gradle 9 does not run on them.
	javaInBuild = regexp.MustCompile(`(?:<(?:java\.version|maven\.compiler\.(?:release|source)|release)>|JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_)(1[7-9]|[2-9]\d)\b`)
)

// detectJava writes no set-up, as Maven and Gradle fetch what they need as they go. Of a project that has both, it takes Maven.
func detectJava(r *repository, folders []string) []Project {
	isWorkspace := func(folder string) bool {
		return strings.Contains(r.text(folder, "pom.xml"), "<module>") || r.has(folder, "settings.gradle", "settings.gradle.kts")
	}
	var projects []Project
	for _, g := range r.groups(folders, isWorkspace) {
		version := cmp.Or(r.version(g.folder, javaVersion, ".java-version", ".tool-versions"), find(javaInBuild, r.text(g.folder, "pom.xml", "build.gradle", "build.gradle.kts")))
		project := Project{Folder: g.folder, toolchains: []toolchain{{"java", version}}}
		wrapperOr := func(wrapper, program string) string {
			if r.has(g.folder, wrapper) {
				return "./" + wrapper
			}
			return program
		}
		if r.has(g.folder, "pom.xml") {
			goal := "test"
			if len(g.members) > 0 {
				// A module may need another's jar.
				goal = "package"
			}
			project.Tool = g.tool("Maven")
			project.Network = []string{"maven"}
			project.Verify = []string{in(g.folder, wrapperOr("mvnw", "mvn")+" --batch-mode "+goal)}
		} else {
			project.Tool = g.tool("Gradle")
			project.Network = []string{"gradle"}
			project.Verify = []string{in(g.folder, wrapperOr("gradlew", "gradle")+" --no-daemon test")}
		}
		projects = append(projects, project)
	}
	return projects
}
