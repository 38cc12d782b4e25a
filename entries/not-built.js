// A git install that may not run scripts has no dist/, so the package's exports are the small files in this folder.
// Each imports a "#name", which the nearest package.json resolves. The root's leads here. The build writes a nearer one,
// which leads to dist/.
//
// A `throw` would never be reached: Node would first complain that this file lacks the names that the program imports.
// It does report a package that it cannot find before that, and quotes its name.
import "countersign, which was installed without being built. Run `npm ci && npm pack` in a clone, and install that tarball";
