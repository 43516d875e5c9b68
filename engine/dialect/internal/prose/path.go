package prose

import (
	"path"
	"regexp"
	"strings"
	"unicode"
)

const maxPathBytes = 1024

var (
	// A name with no folder is a file only if it ends in one of these.
	extensions = setOf(`astro bash bat bazel bzl c cc cfg cjs clj cmake conf cpp cs csproj css csv cts cu dart dockerfile
		ejs el erb erl ex example exs fs gd gemspec gif go gql gradle graphql groovy h hbs hcl heex hpp hs htm html ico ini ipynb
		j2 java jl jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock lua md mdc mdx mjs mk ml mod mts nix pbxproj pdf php
		pl plist png po prisma properties proto ps1 py pyi rake razor rb rs rst sass scala scss sh sln sol sql sum svelte svg swift
		tex tf tfvars tmpl toml tpl ts tscn tsv tsx twig txt vim vue webp xaml xcstrings xml yaml yml zig zsh`)
	bareNames = setOf(`Makefile Dockerfile Containerfile Justfile justfile Gemfile Rakefile Procfile Podfile Brewfile
		Caddyfile Jenkinsfile Vagrantfile Pipfile CODEOWNERS LICENSE`)
	// Products and expressions that are spelt like files.
	lookalikes = setOf(`node.js next.js nuxt.js vue.js react.js express.js nest.js three.js chart.js d3.js alpine.js
		tensorflow.js ember.js angular.js solid.js p5.js pdf.js video.js highlight.js moment.js day.js discord.js
		ethers.js web3.js socket.io.js xterm.js anime.js fabric.js fuse.js nextauth.js pixi.js mermaid.js transformers.js
		res.json req.json response.json request.json express.json llama.cpp whisper.cpp`)
	sourceRoots = setOf(`src lib app apps test tests docs internal pkg cmd packages crates scripts backend frontend components`)

	dotfile    = regexp.MustCompile(`^\.(env(\.[\w.]+)?|[a-z-]+(ignore|rc|config|attributes|keep|modules|-versions?))$`)
	lineSuffix = regexp.MustCompile(`^(.*?[^:])(?::[^\\/].*|#L?\d.*|:)$`)
	hostName   = regexp.MustCompile(`^[\w.-]+\.(com|org|io|net|dev|ai|in|cn)/`)
	// rootFile matches names that are not taken to be in the folder named before them.
	rootFile = regexp.MustCompile(`^(\..*|[A-Z_]+\.md|package(-lock)?\.json|tsconfig.*|go\.(mod|sum)|.*\.(toml|lock)|.*-lock\.yaml|` +
		`.*\.config\.\w+|(docker-)?compose.*\.ya?ml|requirements.*\.txt|[A-Za-z]+)$`)
)

// CleanPath removes what surrounds a path in a list: "./", a line suffix, and
// the backslashes of Windows.
func CleanPath(text string) string {
	text = strings.TrimSpace(text)
	if strings.ContainsAny(text, ":#") {
		if match := lineSuffix.FindStringSubmatch(text); match != nil {
			text = match[1]
		}
	}
	if strings.Contains(text, `\`) {
		if strings.Contains(text, "/") {
			text = markdownEscapes.Replace(text)
		}
		text = strings.ReplaceAll(text, `\`, "/")
	}
	for strings.HasPrefix(text, "./") && len(text) > 2 {
		text = text[2:]
	}
	return text
}

var markdownEscapes = strings.NewReplacer(`\_`, "_", `\*`, "*", `\[`, "[", `\]`, "]")

// pathOf returns the path that a token spells, or "". A list of files is read
// more generously than a sentence.
func pathOf(t token, listed bool) string {
	if !t.is(word, quoted) || len(t.text) > maxPathBytes || strings.Contains(t.text, "://") {
		return ""
	}
	if !strings.ContainsAny(t.text, `./\`) && !bareNames[t.text] {
		return ""
	}
	name := CleanPath(t.text)
	if name == "" || isCode(name) {
		return ""
	}
	root, _, nested := strings.Cut(name, "/")
	isPhrase := strings.Contains(name, " ") && (!nested || !listed || IsCommand(name))
	if isPhrase || strings.Contains(root, ".") && hostName.MatchString(name) {
		return ""
	}
	if isFileName(name, nested, listed) || nested && isFolder(name, root, t.kind == quoted, listed) {
		return name
	}
	return ""
}

// isCode reports whether a name is spelt as a flag, a variable, a package or an expression is.
func isCode(name string) bool {
	hasOddEnd := strings.ContainsAny(name[:1], "-@$") || strings.HasSuffix(name, ")")
	return hasOddEnd || strings.ContainsAny(name, "<>=\"|;`") || ContainsAny(name, "//", "/.../")
}

func isFileName(name string, nested, listed bool) bool {
	base := name[strings.LastIndexByte(name, '/')+1:]
	stem, _, _ := strings.Cut(base, ".")
	extension := strings.TrimPrefix(path.Ext(base), ".")
	if first, _, several := strings.Cut(extension, ","); several {
		extension = strings.TrimPrefix(first, "{")
	}
	extension = strings.TrimSuffix(extension, "}")
	isOnlyExtension := stem == "" && strings.Count(base, ".") == 1 || strings.HasPrefix(base, ".test.")
	switch {
	case bareNames[stem], stem == "" && dotfile.MatchString(base):
		return true
	case !nested && isOnlyExtension:
		return false
	case lookalikes[strings.ToLower(name)], !listed && !nested && strings.Contains(base, "("):
		return false
	case extensions[strings.ToLower(extension)]:
		// ".ts/.js" lists extensions.
		return stem != "" || !nested || strings.Count(base, ".") > 1
	}
	// An unknown extension will do in a folder, unless it is a method or a version.
	if extension == "" || len(extension) > 12 {
		return false
	}
	isLowerCase := extension == "*" || unicode.IsLower(rune(extension[0])) && extension == strings.ToLower(extension)
	return isLowerCase && nested && (listed || name[0] != '/')
}

func isFolder(name, root string, quoted, listed bool) bool {
	switch {
	case !strings.ContainsFunc(name, unicode.IsLetter), root == "" && !listed:
		return false
	case strings.HasSuffix(name, "/"), strings.HasSuffix(name, "*"):
		return true
	}
	isBelowSources := sourceRoots[root] && (listed || quoted && path.Ext(name) == "")
	return !strings.Contains(name, " ") && (listed && quoted || isBelowSources)
}

// IsRootFile reports whether a bare name is one that projects keep at their root.
func IsRootFile(name string) bool { return rootFile.MatchString(name) }

var dataExtensions = setOf(".json .md .txt .yaml .yml")

// inherit puts a bare name in the folder of the path listed before it.
func inherit(name, previous string) string {
	isFileInFolder := strings.Contains(previous, "/") && !strings.HasSuffix(previous, "/")
	if !isFileInFolder || strings.Contains(name, "/") || IsRootFile(name) {
		return name
	}
	if extension := path.Ext(name); dataExtensions[extension] && extension != path.Ext(previous) {
		return name
	}
	return previous[:strings.LastIndexByte(previous, '/')+1] + name
}
