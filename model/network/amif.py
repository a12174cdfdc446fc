"""The whole network, in two halves: what the answer cannot change, and the rest."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from model.cases import LABELS
from model.network.coherence import CredibilityRanking, TrustCrossChecking
from model.network.config import NetworkConfig
from model.network.encoder import ContextEncoder
from model.network.layers import NEVER, Attend, max_pool, mlp
from model.network.matches import COMPARISON_WIDTH, SUMMARY_WIDTH, Compare, Matches
from model.network.metadata import DeepFM
from model.network.reasoning import QAReasoning
from model.text.vectors import PADDING
from model.triage.cues import ANSWER_CUES
from model.triage.thread import THREAD_FEATURES


class ContextInputs(NamedTuple):
    texts: Tensor
    """Token ids of each distinct text. The others are rows of this."""
    questions: Tensor
    sentences: Tensor


class Contexts(NamedTuple):
    """Encoded questions with their evidence, a row each."""

    question_ids: Tensor
    question_states: Tensor
    question_weights: Tensor
    sentence_ids: Tensor
    token_summaries: Tensor
    sentences: Tensor
    trusted: Tensor
    question_comparisons: Tensor


class AnswerInputs(NamedTuple):
    ids: Tensor
    polarity: Tensor
    fields: Tensor
    cues: Tensor


class Outputs(NamedTuple):
    veracity: Tensor
    log_relevance: Tensor
    """Log beta of each sentence."""
    stances: Tensor
    """For each sentence, the log odds of supported and of contradicted against unsupported."""
    answer_weights: Tensor
    question_weights: Tensor
    heat_map: Tensor


def grounding_logits(stances: Tensor) -> Tensor:
    """Odds add up over sentences, so each one's share of the result is exact."""
    return pad(stances.logsumexp(1), (0, 1))


class Amif(nn.Module):
    def __init__(self, config: NetworkConfig, table: Tensor) -> None:
        super().__init__()
        width, dropout = config.width, config.dropout
        self.config = config
        self.dropout = nn.Dropout(dropout)
        self.encoder = ContextEncoder(config, table)
        self.reasoning = QAReasoning(config)
        self.toward_question = Attend(width)
        self.trust = TrustCrossChecking(config)
        self.ranking = CredibilityRanking(config)
        self.metadata = DeepFM(config)

        self.summarise_sentence = nn.Linear(width + 2, SUMMARY_WIDTH)
        self.summarise_question = nn.Linear(width, SUMMARY_WIDTH)
        self.summarise_answer = nn.Linear(width + 4, SUMMARY_WIDTH)
        self.compare_question = Compare()
        self.compare_answer = Compare()
        self.compare_sentence = Compare()

        self.pair_from_answer = nn.Linear(3 * width, width // 2)
        self.pair_from_gates = nn.Linear(2 * width, width // 2)
        self.pair_from_matches = mlp(3 * COMPARISON_WIDTH, width, width // 2, dropout / 2)
        self.pair_head = nn.Linear(width // 2, 4)

        self.text_head = mlp(4 * width, width // 2, width // 4, dropout)
        self.cue_head = nn.Linear(ANSWER_CUES + THREAD_FEATURES, width // 4)
        self.trade_off = nn.Parameter(torch.randn(()) / 4)
        self.veracity_head = mlp(width // 4 + DeepFM.width, width // 2, len(LABELS))

    def veracity_parameters(self) -> list[nn.Parameter]:
        """Those that grounding does not depend on."""
        pooling = (self.ranking.feed_forward, self.ranking.norm, self.trust)
        heads = (self.metadata, self.text_head, self.cue_head, self.veracity_head)
        return [self.trade_off, *(p for module in pooling + heads for p in module.parameters())]

    def encode(self, inputs: ContextInputs) -> Contexts:
        states = self.encoder(inputs.texts)
        question_ids, question = _select(inputs.texts, states, inputs.questions)
        sentence_ids, tokens = _select(inputs.texts, states, inputs.sentences)
        question_mask, mask = (question_ids != PADDING)[:, None], sentence_ids != PADDING

        retold, _ = self.toward_question(tokens, mask, question[:, None])
        sentences = max_pool(retold, question_mask)
        trusted = self.trust(sentences, mask[..., 0])

        matches = Matches.between(sentence_ids, question_ids, self.encoder.match_vectors)
        summaries = self.summarise_sentence(torch.cat([tokens, 3 * matches.of_sentences()], -1))
        asked = self.summarise_question(question)[:, None] + matches.retell(summaries, mask)
        comparisons, weights = self.compare_question(
            asked, matches.of_text(), self.encoder.rarity[question_ids[:, None]], question_mask
        )
        return Contexts(
            question_ids,
            question,
            weights,
            sentence_ids,
            summaries,
            sentences,
            trusted,
            comparisons,
        )

    def forward(self, contexts: Contexts, inputs: AnswerInputs) -> Outputs:
        mask, question_mask = inputs.ids != PADDING, contexts.question_ids != PADDING
        present = (contexts.sentence_ids[..., 0] != PADDING) & self.config.coherence
        answer = self.encoder(inputs.ids)
        reasoning = self.reasoning(contexts.question_states, question_mask, answer, mask)
        interplay = self.dropout(reasoning.pooled)

        retold, _ = self.toward_question(answer, mask, contexts.question_states)
        gated, alpha = self.ranking.decouple(max_pool(retold, question_mask), contexts.sentences)
        pairs = self.pair_from_answer(interplay)[:, None] + self.pair_from_gates(
            self.dropout(gated)
        )
        comparisons, match_weights = self._compare(contexts, inputs.ids, answer)
        if self.config.additions:
            pairs = pairs + self.pair_from_matches(comparisons)
        relevance, supports, contradicts, says_yes = self.pair_head(pairs.relu()).float().unbind(-1)
        if self.config.additions:
            alpha = alpha + relevance
            agrees = says_yes * inputs.polarity[:, None]
            supports, contradicts = supports + agrees, contradicts - agrees

        absent = ~present * NEVER
        log_beta = (alpha + absent).log_softmax(-1) + absent
        stances = torch.stack([supports, contradicts], -1) + log_beta[..., None]
        beta = log_beta.exp()

        coherent = self.ranking.pool(contexts.trusted, beta, present)
        text = self.text_head(torch.cat([interplay, self.dropout(coherent)], -1))
        text = text + self.cue_head(inputs.cues) * self.config.additions
        metadata = self.metadata(inputs.fields) * self.config.metadata
        share = self.trade_off.sigmoid()
        veracity = self.veracity_head(torch.cat([share * text, (1 - share) * metadata], -1))

        matched = present[:, :1] & self.config.additions
        by_reasoning = reasoning.token_weights
        return Outputs(
            veracity.float(),
            log_beta,
            stances,
            torch.where(matched, _mix(beta, match_weights), by_reasoning),
            torch.where(
                matched,
                _mix(beta, contexts.question_weights),
                _mix(by_reasoning, reasoning.heat_map),
            ),
            reasoning.heat_map,
        )

    def _compare(self, contexts: Contexts, ids: Tensor, answer: Tensor) -> tuple[Tensor, Tensor]:
        """How each sentence matches answer and question, and the answer tokens that count."""
        vectors, sentence_mask = self.encoder.match_vectors, contexts.sentence_ids != PADDING
        matches = Matches.between(contexts.sentence_ids, ids, vectors)
        in_each = matches.of_text()
        in_question = Matches.between(contexts.question_ids[:, None], ids, vectors).of_text()[:, 0]
        said = self.summarise_answer(torch.cat([answer, 3 * in_question, 3 * in_each.amax(1)], -1))
        said = said[:, None] + matches.retell(contexts.token_summaries, sentence_mask)
        of_answer, weights = self.compare_answer(
            said, in_each, self.encoder.rarity[ids[:, None]], (ids != PADDING)[:, None]
        )
        of_sentence, _ = self.compare_sentence(
            contexts.token_summaries,
            matches.of_sentences(),
            self.encoder.rarity[contexts.sentence_ids],
            sentence_mask,
        )
        return torch.cat([of_answer, of_sentence, contexts.question_comparisons], -1), weights


def _select(ids: Tensor, states: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The ids and states of some texts, without the padding that none of them needs."""
    chosen = ids[rows]
    longest = max(1, int((chosen != PADDING).sum(-1).max()))
    flat = embedding(rows, states[:, :longest].flatten(1))
    return chosen[..., :longest], flat.unflatten(-1, (longest, -1))


def _mix(weights: Tensor, rows: Tensor) -> Tensor:
    return (weights[..., None] * rows).sum(1).float()
