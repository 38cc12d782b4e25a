import { redirect } from "next/navigation";
import { signIn } from "@/lib/auth";

async function enter(form: FormData) {
  "use server";
  const isKnown = await signIn(String(form.get("name")), String(form.get("password")));
  redirect(isKnown ? "/" : "/sign-in?failed=1");
}

export default async function SignIn({ searchParams }: PageProps<"/sign-in">) {
  return (
    <main>
      <h1>Sign in</h1>
      <form action={enter}>
        <input name="name" aria-label="Name" placeholder="customer or finance" autoComplete="username" required />
        <input name="password" aria-label="Password" placeholder="Password" type="password" required />
        <button type="submit">Sign in</button>
      </form>
      {(await searchParams).failed && <p role="alert">The name or the password is wrong.</p>}
    </main>
  );
}
