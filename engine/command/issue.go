package command

// ViaIssue is a comment on the issue that the pull request was opened for.
const ViaIssue Via = "issue"
