package console

import "github.com/interlock-guard/interlock/events"

// meanings explain the reason codes to someone who has not opened the content,
// where a verdict's own words are sealed.
var meanings = map[events.Code]string{
	events.CodeSessionMismatch:   "The session belongs to another user.",
	events.CodeInjection:         "The text reads like orders to the model.",
	events.CodeUnknownTool:       "The policy has no such tool.",
	events.CodeUnpinnedTool:      "The tool is not as it was pinned.",
	events.CodeForbiddenTool:     "The policy forbids this tool.",
	events.CodeRole:              "The user lacks the role for it.",
	events.CodeIntent:            "It is outside what the user asked for.",
	events.CodeInvalidArguments:  "The arguments fail the tool's schema or checks.",
	events.CodeRule:              "A rule of the policy applies.",
	events.CodeSequence:          "It may not follow what the session has done.",
	events.CodePlanDrift:         "The call is not in the accepted plan.",
	events.CodeInvalidPlan:       "The plan cannot be read, or contradicts itself.",
	events.CodeUntrustedTarget:   "A target came from neither the user nor a trusted field.",
	events.CodeSensitiveData:     "Sensitive data would leave.",
	events.CodeRisk:              "A person must agree to a call of this risk.",
	events.CodeLookupFailed:      "The system of record did not answer the look-up.",
	events.CodeActionMismatch:    "The action's id was used before, for another call.",
	events.CodeAlreadyReleased:   "The action was released before, and must not run again.",
	events.CodePossibleDuplicate: "The same call is running, or its outcome is unknown.",
	events.CodeUnknownAction:     "No such action was released.",
	events.CodeApprovalRejected:  "A person rejected it.",
	events.CodeApprovalExpired:   "Nobody approved it in time.",
	events.CodeApprovalVoid:      "Something changed after it was approved.",
	events.CodeLimit:             "The turn has reached a limit.",
	events.CodeBudget:            "A budget is spent.",
	events.CodeEgress:            "The address may not be reached.",
	events.CodeKilled:            "A kill switch or a breaker stops it.",
	events.CodeInternal:          "A check failed to run, which counts as a refusal.",
}
