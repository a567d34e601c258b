"""The protobuf frames of Pipecat's WebSocket. Only the fields that the Lab uses are declared; the rest are skipped."""

from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass


def _frame_class() -> Any:
    file = FileDescriptorProto(name="frames.proto", syntax="proto3")
    audio = file.message_type.add(name="Audio")
    audio.field.add(name="audio", number=3, type=Field.TYPE_BYTES)
    audio.field.add(name="sample_rate", number=4, type=Field.TYPE_UINT32)
    audio.field.add(name="num_channels", number=5, type=Field.TYPE_UINT32)
    file.message_type.add(name="Message").field.add(name="data", number=1, type=Field.TYPE_STRING)
    file.message_type.add(name="Interruption")
    frame = file.message_type.add(name="Frame")
    for number, kind in ((2, "Audio"), (4, "Message"), (5, "Interruption")):
        frame.field.add(name=kind.lower(), number=number, type=Field.TYPE_MESSAGE, type_name=kind)
    pool = DescriptorPool()
    pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName("Frame"))


PipecatFrame = _frame_class()
