import { convertToModelMessages, stepCountIs, streamText, type UIMessage } from "ai";
import { gateTools, OutcomeError } from "countersign/ai-sdk";
import { currentPerson } from "@/lib/auth";
import { countersign } from "@/lib/countersign";
import { model } from "@/lib/model";
import { settings, tools } from "@/lib/tools";

export async function POST(request: Request) {
  const person = await currentPerson();
  if (person?.role !== "customer") return new Response("Sign in as a customer.", { status: 401 });
  const { messages }: { messages: UIMessage[] } = await request.json();
  const { gate } = await countersign();

  const result = streamText({
    model,
    // The browser can write any history, so the session and the principal come from the sign-in.
    tools: gateTools(gate, { session: `chat-${person.id}`, principal: { id: person.id }, tools, settings }),
    messages: await convertToModelMessages(messages),
    stopWhen: stepCountIs(5),
  });
  // A held or denied call is an `OutcomeError`. Its words stay in the history, for the model's next turn.
  return result.toUIMessageStreamResponse({
    onError: (error) => (error instanceof OutcomeError ? error.message : "Something went wrong."),
  });
}
