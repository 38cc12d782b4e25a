"use client";
import { useChat } from "@ai-sdk/react";
import { Confirmations } from "./confirmations";

export function Chat() {
  const { messages, sendMessage, status, error } = useChat();
  const isAnswering = status === "submitted" || status === "streaming";
  return (
    <>
      <div role="log">
        {messages.map(({ id, role, parts }) => (
          <p key={id} className={role}>
            {parts.map((part) => (part.type === "text" ? part.text : "")).join("") || "…"}
          </p>
        ))}
      </div>
      <Confirmations isAnswering={isAnswering} />
      {error && <p role="alert">That did not get through. Try again.</p>}
      <form action={(form) => void sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Message" placeholder="Order A1 arrived broken" autoComplete="off" required />
        <button type="submit" disabled={isAnswering}>
          Send
        </button>
      </form>
    </>
  );
}
