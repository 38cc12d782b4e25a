/** Names are compared without case, width or surrounding space, so that one person cannot count as two. */
export function isSamePerson(left: string, right: string): boolean {
  return left === right || plainName(left) === plainName(right);
}

/** Who an action is for. Only this exact name may act as them, since two customers' ids can differ by case alone. */
export function requesterOf({ onBehalfOf, principal }: { onBehalfOf?: string; principal: { id: string } }): string {
  return onBehalfOf ?? principal.id;
}

/** Whether the person asked for the action, so that their vote is no second opinion on it. */
export function isProposer(action: Parameters<typeof requesterOf>[0], by: string): boolean {
  return isSamePerson(by, action.principal.id) || isSamePerson(by, requesterOf(action));
}

// Upper case first, since some letters have two lower-case forms.
function plainName(name: string): string {
  return name.normalize("NFKC").trim().toUpperCase().toLowerCase();
}
