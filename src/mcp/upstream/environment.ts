import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { secretsInVariable } from "../../util/secret-variables.js";

/** A proxy's address is of no use without the password in it. */
const PROXY = /^(https?|all|ftp|no)_proxy$|^npm_config_(https?_|no)?proxy$/i;

/** Variables that describe the machine. A list of what to withhold would leak each secret that it failed to foresee. */
const SETTINGS = [
  /^(NODE_EXTRA_CA_CERTS|NODE_USE_(SYSTEM_CA|ENV_PROXY)|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|GIT_SSL_CA(INFO|PATH))$/,
  /^(DENO_(CERT|TLS_CA_STORE)|PIP_CERT|CARGO_HTTP_CAINFO|GRPC_DEFAULT_SSL_ROOTS_FILE_PATH|npm_config_cafile)$/,
  /^(LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TMP|TEMP|XDG_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|CI|NO_COLOR|DO_NOT_TRACK)$/,
  /^((JAVA|CARGO|RUSTUP|PNPM|VOLTA|ANDROID)_HOME|(DOTNET|PYENV)_ROOT|(NVM|ASDF|ASDF_DATA|MISE_DATA|DENO)_DIR)$/,
  /^(GO(PATH|ROOT|PROXY)|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|UTF8|IOENCODING)|(DY)?LD_LIBRARY_PATH)$/,
  /^(npm_config_(registry|cache|prefix)|PIP_(EXTRA_)?INDEX_URL|UV_(\w*INDEX(_URL)?|\w+_DIR|NATIVE_TLS|PYTHON))$/,
  /^(DOCKER_(HOST|CONTEXT)|PLAYWRIGHT_BROWSERS_PATH)$/,
].map(({ source }) => new RegExp(source, "i"));

/** What a server's program gets of this process's environment: proxies, certificates, locale and tool chains. */
export function inheritedEnvironment(): Record<string, string> {
  const isInherited = (name: string, value: string): boolean =>
    PROXY.test(name) || (SETTINGS.some((each) => each.test(name)) && secretsInVariable(name, value).length === 0);
  const inherited = Object.entries(process.env).filter(([name, value = ""]) => isInherited(name, value));
  return { ...(Object.fromEntries(inherited) as Record<string, string>), ...getDefaultEnvironment() };
}
