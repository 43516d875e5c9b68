# shellcheck shell=bash disable=SC2154
# What a person does on GitHub's pages, for bash or zsh. The sandbox sets the variables.

# api_as LOGIN PATH [JSON] sends a GET, or with JSON a POST, to a path below the repository.
api_as() {
  curl --silent --show-error --fail-with-body --write-out '\n' \
    --header "Authorization: Bearer $(token_of "$1")" "$api_url/repos/$repo/$2" ${3:+--data} ${3:+"$3"}
}

# open_pull TITLE opens a pull request from the current branch into main.
open_pull() {
  post_quietly author pulls "{\"title\": $(json_string "$1"), \"head\": $(json_string "$(git branch --show-current)"), \"base\": \"main\"}"
}

# comment_as LOGIN TEXT [NUMBER] comments on a pull request, by default the first.
comment_as() {
  post_quietly "$1" "issues/${3:-1}/comments" "{\"body\": $(json_string "$2")}"
}

# show_pull waits until Planlane is idle, and prints the pull request of the current branch.
show_pull() {
  curl --silent --show-error --fail-with-body --get --data-urlencode "branch=$(git branch --show-current)" "$api_url/_sandbox/page"
}

# post_quietly prints GitHub's answer only if it is a refusal.
post_quietly() {
  local answer
  answer=$(api_as "$@") && return
  printf '%s\n' "$answer" >&2
  return 1
}

json_string() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  text=${text//$'\t'/\\t}
  text=${text//$'\n'/\\n}
  printf '"%s"' "$text"
}
