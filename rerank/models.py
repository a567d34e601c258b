import uuid

from django.core.validators import MaxLengthValidator, ProhibitNullCharactersValidator
from django.db import models
from django.utils.text import Truncator

from voicelab.directory.models import Contact
from voicelab.inference.models import MAX_MODEL_NAME_CHARS
from voicelab.runtime.leases import LeasedRow
from voicelab.workspaces.models import Workspace, WorkspaceRow

MAX_CHUNK_CHARS = 2000
MAX_TITLE_CHARS = 1000
MAX_FILE_NAME_CHARS = 255
MAX_QUERY_CHARS = 1000


class Picks(WorkspaceRow):
    rag_rerank_model = models.CharField(
        "reranker for written turns",
        max_length=MAX_MODEL_NAME_CHARS,
        blank=True,
        help_text="Empty means the server's configured model.",
    )
    rag_rerank_voice_model = models.CharField(
        "reranker for spoken turns",
        max_length=MAX_MODEL_NAME_CHARS,
        blank=True,
        help_text="Calls included. Empty means the written pick.",
    )

    class Meta:
        verbose_name = verbose_name_plural = "reranker picks"
        constraints = [models.UniqueConstraint(fields=["workspace"], name="one_pair_of_picks")]

    def __str__(self) -> str:
        return f"Reranker picks of {self.workspace}"


class KnowledgeState(LeasedRow):
    """What a process must read to know whether its copy of a workspace's vectors is current."""

    workspace = models.OneToOneField(Workspace, on_delete=models.CASCADE, primary_key=True, related_name="+")
    # Names the vector space. It is replaced, and every vector erased, when the embedding model changes.
    space = models.UUIDField(default=uuid.uuid4)
    embedder = models.TextField(blank=True)
    # A fixed sentence as this space embeds it, which exposes another model behind an unchanged name.
    probe = models.BinaryField(null=True)
    # Rises with every write to a chunk, under this row's lock, so chunks commit in the order of their revisions.
    revision = models.BigIntegerField(default=0)
    servers_revision = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.embedder} at revision {self.revision}"


class Chunk(WorkspaceRow):
    text = models.TextField(validators=[MaxLengthValidator(MAX_CHUNK_CHARS), ProhibitNullCharactersValidator()])
    # Unit length, float32, always in the workspace's current space. Null until it is embedded.
    vector = models.BinaryField(null=True)
    revision = models.BigIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return Truncator(self.passage).chars(80)

    @property
    def passage(self) -> str:
        """What is embedded, ranked and shown to the chat model."""
        return self.text


class Document(WorkspaceRow):
    """An uploaded file. Only its chunks are kept."""

    name = models.CharField(max_length=MAX_FILE_NAME_CHARS)
    uploaded_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "knowledge file"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="one_document_per_name")]

    def __str__(self) -> str:
        return self.name


class Fact(Chunk):
    title = models.CharField(
        max_length=MAX_TITLE_CHARS, blank=True, help_text="The question that it answers, or its subject."
    )
    pinned = models.BooleanField(
        default=False, help_text="Also goes into the instructions of every call, as far as their budget allows."
    )
    document = models.ForeignKey(
        Document, on_delete=models.CASCADE, null=True, blank=True, related_name="facts", verbose_name="file"
    )

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "revision"], name="fact_changes"),
            models.Index(fields=["workspace", "revision"], condition=models.Q(vector=None), name="fact_unembedded"),
            models.Index(fields=["workspace", "id"], condition=models.Q(pinned=True), name="fact_pinned"),
        ]

    @property
    def passage(self) -> str:
        return f"{self.title}\n{self.text}" if self.title else self.text


class Memory(Chunk):
    contact = models.ForeignKey(Contact, on_delete=models.CASCADE, related_name="memories")

    class Meta:
        verbose_name_plural = "memories"
        indexes = [
            models.Index(fields=["contact", "revision"], name="memory_changes"),
            models.Index(fields=["workspace", "revision"], condition=models.Q(vector=None), name="memory_unembedded"),
        ]


class RecentQuery(WorkspaceRow):
    """What a real turn searched for, kept so that rerankers can be compared on it."""

    text = models.CharField(max_length=MAX_QUERY_CHARS)
    contact = models.ForeignKey(Contact, on_delete=models.CASCADE, null=True, related_name="+")
    # Conversations belong to an app above this one, so this is no foreign key.
    conversation_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "recent queries"

    def __str__(self) -> str:
        return f"Query {self.pk}"


class Comparison(WorkspaceRow, LeasedRow):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    # Queries that someone supplied. Empty when the recent real ones are used.
    supplied = models.JSONField(default=list)
    steps_done = models.PositiveIntegerField(default=0)
    steps = models.PositiveIntegerField(default=0)
    # A compare.outcome.Outcome. It names real queries and chunks by id, so that deleting one deletes its words.
    outcome = models.JSONField(null=True)
    failure = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            # Two at once would each slow the other, and both would report it as the models' time.
            models.UniqueConstraint(
                fields=["workspace"], condition=models.Q(status__in=["queued", "running"]), name="one_open_comparison"
            )
        ]

    def __str__(self) -> str:
        return f"Comparison {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status in (self.Status.QUEUED, self.Status.RUNNING)
