import { redirect } from "next/navigation";
import { currentPerson, signOut } from "@/lib/auth";
import { pool } from "@/lib/db";
import { Chat } from "./chat";

export default async function Home() {
  const person = (await currentPerson()) ?? redirect("/sign-in");

  async function leave() {
    "use server";
    await signOut();
    redirect("/sign-in");
  }

  return (
    <main>
      <form action={leave}>
        <h1>Support</h1>
        <button type="submit">Sign out</button>
      </form>
      {person.role === "finance" ? (
        <a href="/inbox">Refunds to approve</a>
      ) : (
        <>
          <Orders customer={person.id} />
          <Chat />
        </>
      )}
    </main>
  );
}

async function Orders({ customer }: { customer: string }) {
  const { rows } = await pool.query(
    "SELECT id, item, total, id IN (SELECT order_id FROM refunds) AS refunded FROM orders WHERE customer = $1 ORDER BY id",
    [customer],
  );
  return (
    <ul aria-label="Your orders">
      {rows.map(({ id, item, total, refunded }) => (
        <li key={id}>
          {id}: {item}, ${total} {refunded && <strong>Refunded</strong>}
        </li>
      ))}
    </ul>
  );
}
