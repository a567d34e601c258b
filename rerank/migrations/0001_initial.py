import uuid

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import voicelab.storage.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="KnowledgeState",
            fields=[
                (
                    "workspace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="profiles.workspace",
                    ),
                ),
                ("space", models.UUIDField(default=uuid.uuid4)),
                ("embedder", models.TextField(blank=True)),
                ("probe", models.BinaryField(null=True)),
                ("revision", models.BigIntegerField(default=0)),
                ("servers_revision", models.BigIntegerField(default=0)),
                ("leased_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("uploaded_at", models.DateTimeField(auto_now=True)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "knowledge file",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "text",
                    models.TextField(
                        validators=[
                            django.core.validators.MaxLengthValidator(2000),
                            django.core.validators.ProhibitNullCharactersValidator(),
                        ]
                    ),
                ),
                ("vector", models.BinaryField(null=True)),
                ("revision", models.BigIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "title",
                    models.CharField(
                        blank=True, help_text="The question that it answers, or its subject.", max_length=1000
                    ),
                ),
                (
                    "pinned",
                    models.BooleanField(
                        default=False,
                        help_text="Also goes into the instructions of every call, as far as their budget allows.",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="facts",
                        to="rerank.document",
                        verbose_name="file",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "text",
                    models.TextField(
                        validators=[
                            django.core.validators.MaxLengthValidator(2000),
                            django.core.validators.ProhibitNullCharactersValidator(),
                        ]
                    ),
                ),
                ("vector", models.BinaryField(null=True)),
                ("revision", models.BigIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "contact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memories", to="profiles.contact"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="ModelServer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("chat", "Chat"),
                            ("transcription", "Transcription"),
                            ("speech", "Speech"),
                            ("embedding", "Embedding"),
                            ("rerank", "Rerank"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "dialect",
                    models.CharField(
                        choices=[
                            ("builtin", "The built-in server"),
                            ("llama_server", "llama-server (single model or router)"),
                            ("vllm", "vLLM"),
                            ("infinity", "Infinity"),
                            ("tei", "Text Embeddings Inference (TEI)"),
                            ("omlx", "oMLX"),
                            ("cohere", "Cohere"),
                            ("jina", "Jina"),
                            ("ollama", "Ollama"),
                            ("lm_studio", "LM Studio"),
                            ("openai", "Another server with OpenAI's API or the Cohere/Jina rerank shape"),
                        ],
                        max_length=20,
                        verbose_name="kind of server",
                    ),
                ),
                (
                    "address",
                    models.CharField(
                        blank=True,
                        help_text="Such as http://192.168.1.20:8080. Empty for the built-in server.",
                        max_length=500,
                    ),
                ),
                (
                    "api_key",
                    voicelab.storage.secrets.EncryptedTextField(blank=True, default="", verbose_name="API key"),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="May be left empty if the server has only one.", max_length=300
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["workspace_id", "role"],
            },
        ),
        migrations.CreateModel(
            name="Picks",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "rag_rerank_model",
                    models.CharField(
                        blank=True,
                        help_text="Empty means the server's configured model.",
                        max_length=300,
                        verbose_name="reranker for written turns",
                    ),
                ),
                (
                    "rag_rerank_voice_model",
                    models.CharField(
                        blank=True,
                        help_text="Calls included. Empty means the written pick.",
                        max_length=300,
                        verbose_name="reranker for spoken turns",
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "verbose_name": "reranker picks",
                "verbose_name_plural": "reranker picks",
            },
        ),
        migrations.CreateModel(
            name="RecentQuery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.CharField(max_length=1000)),
                ("conversation_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "contact",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="profiles.contact"
                    ),
                ),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("supplied", models.JSONField(default=list)),
                ("steps_done", models.PositiveIntegerField(default=0)),
                ("steps", models.PositiveIntegerField(default=0)),
                ("outcome", models.JSONField(null=True)),
                ("failure", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("heartbeat_at", models.DateTimeField(auto_now_add=True)),
                ("workspace", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="profiles.workspace")),
            ],
            options={
                "ordering": ["-id"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["queued", "running"])),
                        fields=("workspace",),
                        name="one_open_comparison",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("workspace", "name"), name="one_document_per_name"),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(fields=["workspace", "revision"], name="fact_changes"),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(
                condition=models.Q(("vector", None)), fields=["workspace", "revision"], name="fact_unembedded"
            ),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(condition=models.Q(("pinned", True)), fields=["workspace", "id"], name="fact_pinned"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["contact", "revision"], name="memory_changes"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("vector", None)), fields=["workspace", "revision"], name="memory_unembedded"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelserver",
            constraint=models.UniqueConstraint(
                fields=("workspace", "role"),
                name="one_server_per_role",
                violation_error_message="This workspace already has a server for that role. Change that one.",
            ),
        ),
        migrations.AddConstraint(
            model_name="picks",
            constraint=models.UniqueConstraint(fields=("workspace",), name="one_pair_of_picks"),
        ),
    ]
