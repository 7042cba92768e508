package argocd

// standInRevision is given for the commit, which a work tree does not have yet. Charts use it as an image tag.
const standInRevision = "abcdef0123456789abcdef0123456789abcdef01"

// Variables returns what Argo CD tells a renderer about the source, beside the app's name and namespace.
func (s Source) Variables(project string) map[string]string {
	return map[string]string{
		"ARGOCD_APP_PROJECT_NAME":           project,
		"ARGOCD_APP_REVISION":               standInRevision,
		"ARGOCD_APP_REVISION_SHORT":         standInRevision[:7],
		"ARGOCD_APP_REVISION_SHORT_8":       standInRevision[:8],
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
}
