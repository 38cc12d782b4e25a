// Reads the package's public declarations and their doc comments through TypeScript's own API.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  isClassDeclaration,
  isConstructorDeclaration,
  isFunctionDeclaration,
  isTypeAliasDeclaration,
  isTypeReferenceNode,
  type Node,
} from "typescript/ast";
import { API, type Checker, type Symbol as Declared, SymbolFlags, type Type } from "typescript/sync";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Source code, and what its doc comment says. */
export interface Documented {
  source: string;
  doc: string;
}

export interface Declaration {
  name: string;
  isType: boolean;
  /** Empty for a function, whose overloads each have their own. */
  doc: string;
  /** A function's overloads, a class's head and constructor, or an alias as it is written. */
  forms: Documented[];
  /** The fields and methods of an interface or class, with those that it inherits. */
  members: Documented[];
  /** For a union of literals, in place of `forms`. */
  values: string[];
  /** The package's own types that it names. */
  uses: Set<Declaration>;
}

/** The exports of each entry point in package.json, by the name that a program imports. */
export function readEntryPoints(): Map<string, Declaration[]> {
  const manifest = JSON.parse(readFileSync(resolve(ROOT, "package.json"), "utf8"));
  const api = new API({ cwd: ROOT });
  try {
    const [project] = api.createSnapshot({ openProjects: [resolve(ROOT, "tsconfig.json")] }).getProjects();
    if (!project) throw new Error("TypeScript could not open tsconfig.json.");
    const reader = new Reader(project.checker);
    const entryPoints = new Map<string, Declaration[]>();
    for (const [path, { types }] of Object.entries<{ types?: string }>(manifest.exports)) {
      const file = types?.replace("dist/", "src/").replace(".d.ts", ".ts");
      if (file) entryPoints.set(manifest.name + path.slice(1), reader.exportsOf(resolve(ROOT, file)));
    }
    return entryPoints;
  } finally {
    api.close();
  }
}

class Reader {
  readonly #checker: Checker;
  readonly #known = new Map<number, Declaration>();

  constructor(checker: Checker) {
    this.#checker = checker;
  }

  exportsOf(file: string): Declaration[] {
    const module = this.#checker.getSymbolOfSourceFile(file);
    if (!module) throw new Error(`${file} is not a module of the project.`);
    const symbols = this.#checker.getExportsOfModule(module).map((symbol) => this.#original(symbol));
    return symbols.filter((symbol) => publicNodesOf(symbol).length > 0).map((symbol) => this.#read(symbol));
  }

  #original(symbol: Declared): Declared {
    return symbol.flags & SymbolFlags.Alias ? this.#checker.getAliasedSymbol(symbol) : symbol;
  }

  #read(symbol: Declared): Declaration {
    const known = this.#known.get(symbol.id);
    if (known) return known;
    const nodes = publicNodesOf(symbol);
    const [node] = nodes as [Node];
    const isType = !(symbol.flags & SymbolFlags.Value);
    const declaration: Declaration = {
      name: symbol.name,
      isType,
      doc: "",
      forms: [],
      members: [],
      values: [],
      uses: new Set(),
    };
    // Filed before it is filled in, since types refer to each other in cycles.
    this.#known.set(symbol.id, declaration);

    if (isFunctionDeclaration(node)) {
      // Where there are overloads, the last declaration is the implementation.
      const overloads = nodes.length > 1 ? nodes.slice(0, -1) : nodes;
      declaration.forms = overloads.map((each) => ({ source: this.#head(each, declaration), doc: docOf(each) }));
      return declaration;
    }
    declaration.doc = docOf(node);
    const type = this.#checker.getDeclaredTypeOfSymbol(symbol);
    if (isTypeAliasDeclaration(node)) {
      declaration.values = this.#literalsIn(type);
      if (declaration.values.length === 0) declaration.forms = [{ source: this.#head(node, declaration), doc: "" }];
      return declaration;
    }
    declaration.members = type.getProperties().flatMap((member) => this.#member(member, declaration));
    if (isClassDeclaration(node)) {
      const heads = node.members.filter(isConstructorDeclaration).map((each) => this.#head(each, declaration));
      declaration.forms = heads.map((head) => ({ source: head.replace("constructor", `new ${symbol.name}`), doc: "" }));
    }
    return declaration;
  }

  #member(member: Declared, owner: Declaration): Documented[] {
    const typeText = (): string => {
      const type = this.#checker.getTypeOfSymbol(member);
      return this.#literalsIn(type).join(" | ") || this.#checker.typeToString(type);
    };
    // The fields of a `Record` are declared nowhere.
    if (member.declarations.length === 0) return [{ source: `${member.name}: ${typeText()}`, doc: "" }];
    return publicNodesOf(member).map((node) => {
      const written = this.#head(node, owner)
        .replace(/\/\*\*.*?\*\//gs, "")
        .replace(/\s+/g, " ");
      const source = /\(typeof \w+\)\[number\]/.test(written) ? `${member.name}: ${typeText()}` : written;
      // An optional field says `| undefined` only for the sake of `exactOptionalPropertyTypes`.
      return {
        source: source.replace(/(?<=\?: .*) \| undefined(?=$|;| \})/g, "").replace(": | ", ": "),
        doc: docOf(node),
      };
    });
  }

  /** A node's source without its body. The types that it names are added to the owner's `uses`. */
  #head(node: Node, owner: Declaration): string {
    const { body } = node as { body?: Node };
    const visit = (part: Node): void => {
      if (part === body) return;
      const named = isTypeReferenceNode(part) && this.#checker.getSymbolAtLocation(part.typeName);
      const symbol = named && this.#original(named);
      const isOwnType = symbol && !(symbol.flags & SymbolFlags.TypeParameter) && publicNodesOf(symbol).length > 0;
      if (isOwnType) owner.uses.add(this.#read(symbol));
      part.forEachChild(visit);
    };
    visit(node);
    const source = node.getSourceFile().text.slice(node.getStart(), body?.getStart() ?? node.getEnd());
    return source.replace(/^(export )?(async )?|\n *\/\/ biome-ignore.*|;?\s*$/g, "");
  }

  /** Empty unless the type is a union of literals alone. */
  #literalsIn(type: Type): string[] {
    const parts = type.isUnionType() ? type.getTypes() : [];
    return parts.every((part) => part.isLiteralType()) ? parts.map((part) => this.#checker.typeToString(part)) : [];
  }
}

/** Its declarations in src/, but for those that are marked `@internal`. */
function publicNodesOf(symbol: Declared): Node[] {
  return symbol.declarations
    .filter(({ path }) => !path.includes("/node_modules/"))
    .flatMap((handle) => handle.resolve() ?? [])
    .filter((node) => !docOf(node).includes("@internal"));
}

function docOf(node: Node): string {
  const leading = node.getSourceFile().text.slice(node.getFullStart(), node.getStart());
  const comment = [...leading.matchAll(/\/\*\*(.*?)\*\//gs)].at(-1)?.[1] ?? "";
  return comment.replace(/^\s*\* ?/gm, "").trim();
}
