/** Each pattern is matched against the end of an absolute path, in lower case and with `/` between its parts. */
function endingIn(...patterns: RegExp[]): (path: string) => boolean {
  const any = new RegExp(`/(?:${patterns.map(({ source }) => source).join("|")})$`, "s");
  return (path) => any.test(path.replaceAll("\\", "/").toLowerCase());
}

const hasSecretName = endingIn(
  /\.env([._-][^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars/,
  /[^/]+\.(pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate(\.backup)?)/,
  /id_(rsa|dsa|ecdsa|ed25519)[^/.]*|\.(ssh|gnupg)\/.+/,
  /[._]netrc|\.(npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|vault-token)|\.\w+_history/,
  /\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini))?|(client_secret|service[_-]?account)[^/]*\.json/,
  /\.git\/config|\.kube\/config|\.docker\/config\.json|\.config\/gh\/hosts\.yml/,
  /[^/]+\.countersign\.(jsonc?|toml)|opencode\.jsonc?|\.codex\/config\.toml|(cline_)?mcp_settings\.json/,
  /\.?mcp\.json|\.claude\.json|proc\/\d+\/(task\/\d+\/)?environ/,
);

const isSample = endingIn(/[^/]*\.(example|sample|template|dist|pub)|(example|sample|template)\.env/);

const runsCode = endingIn(
  /\.(git|hg|husky|githooks)(\/.+)?|\.gitconfig|\.config\/git\/config|\.gitmodules|\.pre-commit-config\.yaml/,
  /\.github\/(workflows|actions)\/.+|\.gitlab-ci\.yml|\.circleci\/config\.yml/,
  /\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|zlogin)|\.config\/(fish|autostart|systemd)\/.+/,
  /\.vscode\/(tasks|settings|launch)\.json|\.?devcontainer\.json|\.yarnrc(\.yml)?|\.pnpmfile\.cjs/,
  /\.(claude|gemini|codex|cursor)\/(settings[^/]*\.json|config\.toml|hooks\.json|hooks\/.+)/,
  /library\/launchagents\/.+/,
);

/** Why a person should be asked before this file is read, if so. */
export function reasonToHoldRead({ path }: { path: string }): string | undefined {
  return hasSecretName(path) && !isSample(path) ? `${path} looks like a file of secrets` : undefined;
}

/** The same, before it is changed. */
export function reasonToHoldWrite({ path }: { path: string }): string | undefined {
  return runsCode(path) ? `${path} can make other programs run code` : reasonToHoldRead({ path });
}
