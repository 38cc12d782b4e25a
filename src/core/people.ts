/** Names are compared without case, width or surrounding space, so that one person cannot count as two. */
export function isSamePerson(left: string, right: string): boolean {
  return left === right || plainName(left) === plainName(right);
}

// Upper case first, since some letters have two lower-case forms.
function plainName(name: string): string {
  return name.normalize("NFKC").trim().toUpperCase().toLowerCase();
}
