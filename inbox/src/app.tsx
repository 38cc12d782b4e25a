import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { messageOf } from "../../src/util/errors.js";
import { CallsPage } from "./activity/calls.js";
import { ActivityPage } from "./activity/page.js";
import { get, isInApplication, type Me, signedIn } from "./data/api.js";
import { pressShortcut } from "./data/keys.js";
import { followLog } from "./data/live.js";
import { useLoad } from "./data/load.js";
import { linkTo, type Place, place } from "./data/place.js";
import { GrantsPage } from "./grants/page.js";
import { LISTINGS } from "./list/listings.js";
import { ListPage } from "./list/page.js";
import { ConfidencePage } from "./pages/confidence.js";
import { LimitsPage } from "./pages/limits.js";
import { ObserveBanner } from "./pages/observe-banner.js";
import { RequestsPage } from "./pages/requests.js";
import { SessionPage } from "./pages/session.js";
import { SignedOutPage, SignInPage } from "./pages/sign-in.js";
import { TopBar } from "./pages/top-bar.js";
import { Absent, Empty } from "./parts/states.js";
import { Text } from "./parts/text.js";

export function App(): VNode {
  const me = signedIn.value;
  // It is asked again after each gap, since another tab may have signed in as someone else.
  // It also says whether the policy only observes.
  const asked = useLoad("v1/me", {
    on: ({ type }) => type === "policy_changed",
    read: async (path) => {
      signedIn.value = await get<Me>(path);
    },
  });
  if (me?.kind === "requester") return <RequestsPage key={me.handle} />;
  if (me) return <Inbox key={me.handle} me={me} />;
  if (me === null) return isInApplication.value ? <SignedOutPage check={asked.reload} /> : <SignInPage />;
  return (
    <main class="centered">
      <h1 class="unseen">Countersign</h1>
      <Absent of={asked} />
    </main>
  );
}

function Inbox({ me }: { me: Me }): VNode {
  const here = place.value;
  useEffect(followLog, []);
  useLayoutEffect(() => {
    document.addEventListener("keydown", pressShortcut);
    return () => document.removeEventListener("keydown", pressShortcut);
  }, []);
  return (
    <>
      <TopBar me={me} section={here.section} />
      <ObserveBanner me={me} />
      <main tabIndex={-1}>
        <Page key={here.section} here={here} />
      </main>
    </>
  );
}

function Page({ here }: { here: Place }): VNode {
  const [fault] = useErrorBoundary();
  const listing = LISTINGS.find(({ section }) => section === here.section);
  if (!fault) {
    if (listing) return <ListPage listing={listing} here={here} />;
    if (here.section === "session" && here.query.session) return <SessionPage query={here.query} />;
    if (here.section === "activity") return <ActivityPage query={here.query} />;
    if (here.section === "calls") return <CallsPage here={here} />;
    if (here.section === "confidence") return <ConfidencePage />;
    if (here.section === "grants") return <GrantsPage here={here} />;
    if (here.section === "limits") return <LimitsPage query={here.query} />;
  }
  return (
    <div class="centered">
      <h1 class="unseen">Countersign</h1>
      {fault ? (
        <Empty title="This page could not be shown">
          <p>
            <Text>{messageOf(fault)}</Text>
          </p>
          <button type="button" onClick={() => location.reload()}>
            Reload
          </button>
        </Empty>
      ) : (
        <Empty title="There is no such page">
          <a href={linkTo("actions")}>Go to the queue</a>
        </Empty>
      )}
    </div>
  );
}
