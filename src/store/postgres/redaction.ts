/**
 * A PL/pgSQL block whose errors quote no value, since the server logs every error. Those of bad data quote it in their
 * message or context, and those of a constraint quote the row in their detail. Each is raised again with its own code.
 */
export function withRedactedErrors(statements: string): string {
  return `
    BEGIN
      ${statements};
    EXCEPTION
      WHEN data_exception THEN RAISE 'a value does not fit its type (SQLSTATE %)', SQLSTATE USING ERRCODE = SQLSTATE;
      WHEN integrity_constraint_violation THEN RAISE '%', SQLERRM USING ERRCODE = SQLSTATE;
    END`;
}
