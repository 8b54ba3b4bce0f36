// What an agent was told and did on one task.

const SPEAKERS = { system: "System prompt", user: "What it was told" };

async function transcriptCard(answer) {
  const attempt = answer.attempt;
  if (!attempt) return null;
  const steps = answer.transcript ? await load(answer.transcript) : [];
  const facts = [words(attempt.ending), attempt.seconds !== null && duration(attempt.seconds), attempt.cost !== null && dollars(attempt.cost)];
  return h("section.card", { id: "transcript" },
    h("div.bar", h("h3", "What the agent did"), h("span.soft.small", facts.filter(Boolean).join(" · "))),
    h("div.texts", steps.map(transcriptStep)));
}

function transcriptStep(step) {
  if (step.source !== "agent") return h("details", h("summary", SPEAKERS[step.source] ?? step.source), h("pre", step.message));
  const calls = step.calls.map((call, position) => toolCall(call, step.results[position]));
  return [step.message && h("pre", step.message), calls, step.results.slice(step.calls.length).map((result) => h("pre.soft", result))];
}

function toolCall(call, result) {
  const start = call.arguments.split("\n")[0].slice(0, 100);
  return h("details.tool", h("summary", h("strong", call.tool), " ", h("code", start)),
    h("div.texts", start !== call.arguments && h("pre", call.arguments), result && h("pre.soft", result)));
}
