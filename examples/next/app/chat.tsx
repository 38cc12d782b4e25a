"use client";
import { useChat } from "@ai-sdk/react";

export function Chat() {
  const { messages, sendMessage, status, error } = useChat();
  return (
    <>
      <div role="log">
        {messages.map(({ id, role, parts }) => (
          <p key={id} className={role}>
            {parts.map((part) => (part.type === "text" ? part.text : "")).join("") || "…"}
          </p>
        ))}
      </div>
      {error && <p role="alert">That did not get through. Try again.</p>}
      <form action={(form) => void sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Message" placeholder="Order A1 arrived broken" autoComplete="off" required />
        <button type="submit" disabled={status === "submitted" || status === "streaming"}>
          Send
        </button>
      </form>
    </>
  );
}
